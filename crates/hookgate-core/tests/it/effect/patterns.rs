//! Command patterns match options wherever they stand and however they are spelt.

use super::{Checkout, denying};

#[track_caller]
fn assert_matches(pattern: &str, same: &[&str], other: &[&str]) {
    let checkout = Checkout::empty();
    checkout.assert_hits(
        &checkout.policy(&denying(&format!("run = ['{pattern}']"))),
        "r",
        same,
        other,
    );
}

#[test]
fn an_option_with_a_value_matches_in_any_place_and_spelling() {
    let same = [
        "kubectl delete pod x -n prod",
        "kubectl --namespace=prod get pods",
        "kubectl get -nprod pods",
        "kubectl exec --namespace prod web -- ls",
    ];
    for pattern in ["kubectl -n prod", "kubectl --namespace=prod"] {
        assert_matches(pattern, &same, &["kubectl -n dev get pod prod", "kubectl get prod"]);
    }
    assert_matches(
        "aws --profile prod",
        &["aws s3 ls --profile=prod", "aws ec2 x --prof prod"],
        &["aws s3 ls prod"],
    );
    assert_matches(
        "deploy --stage prod*",
        &["deploy web --stage=production", "deploy a --stage prod b"],
        &["deploy --stage=dev prod"],
    );
}

#[test]
fn the_value_of_an_option_is_no_operand() {
    assert_matches("kubectl delete", &["kubectl -n a delete pod"], &["kubectl -n delete get pods"]);
    assert_matches(
        "git push origin main",
        &["git push -o x origin main"],
        &["git push origin -o main"],
    );
}

#[test]
fn an_abbreviation_matches_but_a_shorter_option_does_not() {
    assert_matches("tool --force-reset", &["tool --force-res"], &["tool --force"]);
}

#[test]
fn a_pattern_that_can_never_match_is_a_fault_that_shows_its_spelling() {
    let checkout = Checkout::empty();
    let dead = [
        ("git push:*", "git push"),
        ("Bash(git push:*)", "git push"),
        ("git push —force", "git push --force"),
        ("rm –rf", "rm -rf"),
    ];
    for (pattern, meant) in dead {
        let policy = checkout.policy(&denying(&format!("run = ['{pattern}']")));
        let fault = policy.faults()[0].to_string();
        assert!(
            fault.contains(&format!("`{meant}`")) || fault.contains(&format!("\"{meant}\"")),
            "{fault}"
        );
    }
    let alive = "run = ['npm run test:*', 'rake db:*', 'git push origin :*']";
    assert!(checkout.policy(&denying(alive)).faults().is_empty());
}
