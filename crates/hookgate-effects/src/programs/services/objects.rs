//! Clusters, namespaces and volumes that a command creates and then deletes again, as in
//! `kind create cluster --name e2e && make test && kind delete cluster --name e2e`.

use crate::WordList;
use crate::programs::Behaviour;
use crate::programs::table::Invocation;
use crate::scratch::{Resource, is_scratch_name};

const SERVICES: &str = include_str!("../../data/services.txt");
static SCOPE_OPTIONS: WordList = WordList::new(SERVICES, "scope-options");
static CONFIRMING_OPTIONS: WordList = WordList::new(SERVICES, "confirming-options");

/// What `call` makes, if it is a `create`.
pub(crate) fn created_object(call: &Invocation<'_>, args: &[String]) -> Option<Resource> {
    let words = words_beside(&["create", "up"], call, args)?;
    Some(Resource::Object { scope: scope(call), words })
}

/// Whether `call` is a `delete` that says nothing but what an earlier `create` has said.
pub(crate) fn deletes_own_object(call: &Invocation<'_>, args: &[String]) -> bool {
    let Some(deleted) = words_beside(&["delete", "rm", "down"], call, args) else { return false };
    // Docker also succeeds in creating what is there already, so only the name can tell.
    if call.program() == "docker" && !deleted.iter().any(|word| is_scratch_name(word)) {
        return false;
    }
    let is_same = |resource: &Resource| match resource {
        Resource::Object { scope: created_in, words } => {
            // Without a name, the two mean the same only if neither has one.
            let is_named = deleted.len() > 1 || *words == deleted;
            *created_in == scope(call) && is_named && words.starts_with(&deleted)
        }
        _ => false,
    };
    call.process.created.iter().any(is_same)
}

/// The arguments without their verb, if that is one of `verbs`, and without options that only confirm.
fn words_beside(verbs: &[&str], call: &Invocation<'_>, args: &[String]) -> Option<Vec<String>> {
    if !call.profile.behaviours.contains(&Behaviour::ManagesObjects) {
        return None;
    }
    let mut words = args.to_vec();
    words.remove(args.iter().position(|arg| verbs.contains(&arg.as_str()))?);
    words.retain(|word| !CONFIRMING_OPTIONS.contains(word.split('=').next().unwrap_or(word)));
    Some(words)
}

/// The program, and the cluster or project that it is pointed at.
fn scope(call: &Invocation<'_>) -> String {
    let mut scope = vec![call.program()];
    scope.extend(scope_values(call));
    scope.join(" ")
}

/// The values of the options of `call` that choose a cluster, a project or the like.
pub(super) fn scope_values<'a>(call: &Invocation<'a>) -> impl Iterator<Item = &'a str> {
    let given = call.globals.iter().chain(&call.options);
    let choosing = given.filter(|it| it.flag.spellings().any(|name| SCOPE_OPTIONS.contains(name)));
    choosing.map(|given| given.value)
}
