//! A host is the same host in every spelling.

use super::{Checkout, denying};

#[test]
fn a_host_is_known_in_every_spelling() {
    let checkout = Checkout::empty();
    let policy =
        checkout.policy(&denying("fetch = ['127.0.0.1', 'localhost', '::1', 'example.com']"));
    let same = [
        "curl http://127.1/",
        "curl http://2130706433/",
        "curl 0x7f.1:80",
        "curl 'http://[0:0:0:0:0:0:0:1]/'",
        "curl 'http://[::ffff:127.0.0.1]/'",
        "curl http:localhost/",
        "curl http://ｌｏｃａｌｈｏｓｔ/",
        "curl http://a@%65xample.com",
        "cat < /dev/tcp/example.com./80",
        "scp a me@Example.com:b",
        "nc ::1 80",
    ];
    checkout.assert_hits(
        &policy,
        "r",
        &same,
        &["curl http://example.com@example.org/", "curl 127.0.0.2"],
    );
    checkout.assert_hits(
        &policy,
        "cannot-tell",
        &["curl 'http://a b/'"],
        &["curl localhost:$PORT/a"],
    );
}
