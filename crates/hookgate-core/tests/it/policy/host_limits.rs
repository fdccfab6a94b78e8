//! The rules about hosts, as the lists that a sandbox gets.

use hookgate_core::policy::HostLimits;

use super::fixture::PolicyFixture;

/// The limits of a policy with these rules, each of which is given without its heading and id.
fn limits(rules: &[&str]) -> HostLimits {
    let rules =
        rules.iter().enumerate().map(|(n, rule)| format!("[[rule]]\nid = 'r{n}'\n{rule}\n"));
    PolicyFixture::new().policy(&rules.collect::<String>()).host_limits()
}

#[test]
fn a_host_is_allowed_only_if_every_list_has_it() {
    let limits = limits(&[
        "fetch = ['*']\nexcept = ['*.shop.test', 'a.test', 'b.test']\ndecision = 'deny'",
        "fetch = ['*']\nexcept = ['api.shop.test', '*.eu.shop.test', 'A.test', 'c.test']\ndecision = 'ask'",
    ]);
    assert_eq!(
        Vec::from_iter(limits.allowed.unwrap()),
        ["*.eu.shop.test", "a.test", "api.shop.test"]
    );
    assert!(limits.denies_others && limits.gaps.is_empty());
}

#[test]
fn each_rule_that_fits_no_list_is_named() {
    let limits = limits(&[
        "fetch = ['a.test']\ndecision = 'ask'",
        "fetch = ['*.b.test', 'c.test']\nexcept = ['ok.b.test']\ndecision = 'deny'",
        "fetch = ['db-?.test']\ndecision = 'deny'",
        "fetch = ['d.test']\nwhen.branch = ['main']\ndecision = 'deny'",
        "write = ['db/**']\ndecision = 'deny'",
        "fetch = ['*']\nmode = 'observe'\ndecision = 'deny'",
    ]);
    assert_eq!((limits.allowed, Vec::from_iter(limits.denied)), (None, vec!["c.test".to_owned()]));
    assert_eq!(limits.gaps.len(), 5);
    for (n, gap) in limits.gaps.iter().enumerate() {
        assert!(gap.contains(&format!("`r{n}`")), "{gap}");
    }
}
