//! The patterns. A new kind of token is one more row.

use super::token::Alphabet::{self, Alphanumeric, Base64Url, Capitals, Dotted, Hex};
use super::{Form, Pattern, credential};
use crate::credential::placeholder;

const fn token(
    name: &'static str,
    keyword: &'static str,
    alphabet: Alphabet,
    least: usize,
) -> Pattern {
    other(name, keyword, Form::Token(alphabet, least))
}

const fn other(name: &'static str, keyword: &'static str, form: Form) -> Pattern {
    Pattern { keyword, name, form }
}

pub(super) static PATTERNS: &[Pattern] = &[
    token("1password-token", "ops_eyJ", Base64Url, 32),
    token("age-key", "AGE-SECRET-KEY-", Capitals, 40),
    token("anthropic-key", "sk-ant-", Base64Url, 16),
    token("api-key", "sk-", Base64Url, 20),
    token("atlassian-token", "ATATT3", Base64Url, 32),
    token("aws-access-key", "AKIA", Capitals, 16),
    token("aws-access-key", "ASIA", Capitals, 16),
    token("databricks-token", "dapi", Hex, 32),
    token("digitalocean-token", "dop_v1_", Hex, 32),
    token("docker-token", "dckr_pat_", Base64Url, 20),
    token("doppler-token", "dp.pt.", Alphanumeric, 32),
    token("doppler-token", "dp.st.", Dotted, 32),
    token("github-token", "gho_", Alphanumeric, 20),
    token("github-token", "ghp_", Alphanumeric, 20),
    token("github-token", "ghr_", Alphanumeric, 20),
    token("github-token", "ghs_", Alphanumeric, 20),
    token("github-token", "ghu_", Alphanumeric, 20),
    token("github-token", "github_pat_", Base64Url, 22),
    token("gitlab-token", "gldt-", Dotted, 20),
    token("gitlab-token", "glpat-", Dotted, 20),
    token("gitlab-token", "glrt-", Dotted, 20),
    token("google-key", "AIza", Base64Url, 30),
    token("google-secret", "GOCSPX-", Base64Url, 20),
    token("google-token", "ya29.", Dotted, 20),
    token("grafana-token", "glsa_", Base64Url, 32),
    token("groq-key", "gsk_", Alphanumeric, 32),
    token("huggingface-token", "hf_", Alphanumeric, 30),
    token("linear-key", "lin_api_", Alphanumeric, 32),
    token("notion-token", "ntn_", Alphanumeric, 32),
    token("npm-token", "npm_", Alphanumeric, 30),
    token("postman-key", "PMAK-", Base64Url, 32),
    token("pypi-token", "pypi-AgE", Base64Url, 32),
    token("rubygems-key", "rubygems_", Hex, 48),
    token("sendgrid-key", "SG.", Dotted, 40),
    token("shopify-token", "shpat_", Hex, 32),
    token("shopify-token", "shpss_", Hex, 32),
    token("slack-token", "xapp-", Base64Url, 16),
    token("slack-token", "xoxa-", Base64Url, 16),
    token("slack-token", "xoxb-", Base64Url, 16),
    token("slack-token", "xoxp-", Base64Url, 16),
    token("slack-token", "xoxr-", Base64Url, 16),
    token("slack-token", "xoxs-", Base64Url, 16),
    token("stripe-key", "rk_live_", Alphanumeric, 16),
    token("stripe-key", "rk_test_", Alphanumeric, 16),
    token("stripe-key", "sk_live_", Alphanumeric, 16),
    token("stripe-key", "sk_test_", Alphanumeric, 16),
    token("supabase-key", "sb_secret_", Base64Url, 20),
    token("tailscale-key", "tskey-", Base64Url, 20),
    token("vault-token", "hvs.", Base64Url, 24),
    token("webhook-secret", "whsec_", Alphanumeric, 24),
    token("xai-key", "xai-", Alphanumeric, 32),
    other("jwt", "eyJ", Form::Jwt),
    other("private-key", "-----BEGIN ", Form::PrivateKey),
    other("url-password", "://", Form::After(credential::url)),
    other("webhook", "hooks.slack.com/services/", Form::After(credential::webhook)),
    other("webhook", "discord.com/api/webhooks/", Form::After(credential::webhook)),
    other("authorization", "authorization", Form::After(credential::authorization)),
    other("authorization", "bearer ", Form::After(credential::bearer)),
    other("password", " -u", Form::After(credential::user_option)),
    other("password", "-user", Form::After(credential::user_option)),
    other("password", "password", Form::After(credential::assignment)),
    other("password", "passwd", Form::After(credential::assignment)),
    other("secret", "secret", Form::After(credential::assignment)),
    other("token", "token", Form::After(credential::token_assignment)),
    other("key", "key", Form::After(credential::key_assignment)),
    other("secret", placeholder::OPEN, Form::Placeholder),
];
