//! Files of credentials that a variable has moved from their usual place.

use std::env::split_paths;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Variables that name such a file, or several with colons between them.
const FILES: [&str; 15] = [
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AZURE_FEDERATED_TOKEN_FILE",
    "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "HELM_REGISTRY_CONFIG",
    "HF_TOKEN_PATH",
    "KUBECONFIG",
    "NETRC",
    "NPM_CONFIG_USERCONFIG",
    "PGPASSFILE",
    "REGISTRY_AUTH_FILE",
    "SOPS_AGE_KEY_FILE",
    "npm_config_userconfig",
];

const GCLOUD: &str =
    "access_tokens.db application_default_credentials.json credentials.db legacy_credentials";

/// Variables that name a directory, and the credentials in it.
const DIRECTORIES: [(&str, &str); 10] = [
    ("AZURE_CONFIG_DIR", "accessTokens.json msal_token_cache.json service_principal_entries.json"),
    ("CARGO_HOME", "credentials credentials.toml"),
    ("CLOUDSDK_CONFIG", GCLOUD),
    ("COMPOSER_HOME", "auth.json"),
    ("DOCKER_CONFIG", "config.json"),
    ("GH_CONFIG_DIR", "hosts.yml"),
    ("GNUPGHOME", "private-keys-v1.d secring.gpg"),
    ("HF_HOME", "stored_tokens token"),
    ("XDG_CONFIG_HOME", "containers/auth.json gh/hosts.yml git/credentials"),
    ("XDG_RUNTIME_DIR", "containers/auth.json"),
];

/// A relative path starts at `start`, where the programs that read it are run.
pub(super) fn moved(start: &Path, var: impl Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for list in FILES.into_iter().filter_map(&var) {
        // An empty item, or `/dev/null`, is a way to have no such file.
        let named = split_paths(&list).map(|file| start.join(file));
        files.extend(named.filter(|file| !file.starts_with("/dev/null") && !file.is_dir()));
    }
    for (variable, names) in DIRECTORIES {
        if let Some(directory) = var(variable) {
            files.extend(names.split(' ').map(|name| start.join(&directory).join(name)));
        }
    }
    files
}
