//! Certificates and keys from PEM files.

use std::fs::File;
use std::io::Read;

use anyhow::{Context, Result, ensure};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::CertifiedKey;
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, parse_pem};

/// The largest file. A bundle of all public authorities has about 200 KB.
const MAX_FILE: u64 = 16 * 1024 * 1024;

#[expect(deprecated, reason = "linking aws-lc instead adds a tenth to each hook's time")]
pub(super) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub(super) fn file(path: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE + 1).read_to_end(&mut bytes));
    let length = read.context("it must name a file that can be read")?;
    ensure!(length as u64 <= MAX_FILE, "its file is larger than {} MiB", MAX_FILE >> 20);
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).into())
}

pub(super) fn certificates(path: &str) -> Result<Vec<Certificate<'static>>> {
    let mut found = Vec::new();
    for item in parse_pem(&file(path)?) {
        if let PemItem::Certificate(certificate) = item? {
            found.push(certificate);
        }
    }
    ensure!(!found.is_empty(), "its file holds no certificate in PEM form");
    Ok(found)
}

/// A client's certificate with its `key`. ureq panics on two that do not fit, so they are tried here.
pub(super) fn identity(chain: &[Certificate<'static>], key: &[u8]) -> Result<ClientCert> {
    let parsed = PrivateKeyDer::from_pem_slice(key).ok().context("there is no key in PEM form")?;
    let copies = chain.iter().map(|certificate| certificate.der().to_vec().into()).collect();
    CertifiedKey::from_der(copies, parsed, &provider())?;
    Ok(ClientCert::new_with_certs(chain, PrivateKey::from_pem(key)?))
}
