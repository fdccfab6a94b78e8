//! Random edits, deletions and undos, against a model of the tree.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::{announce, mode, undo};
use crate::secret_project::SecretProject;
use crate::setup::repository;

const NAMES: [&str; 5] = ["a", "b", "src/c", "src/deep/d", "data/e"];

#[derive(Clone, Debug, PartialEq)]
enum Node {
    File(String, u32),
    Link(String),
}

#[derive(Clone, Debug)]
enum Step {
    Put(&'static str, Node),
    Delete(&'static str),
    Point,
    /// Goes back to one of the points so far, perhaps for one file only.
    Undo(Index, Option<Index>),
}

type Tree = BTreeMap<&'static str, Node>;

fn step() -> impl Strategy<Value = Step> {
    // Contents of one length, so that only the times tell them apart.
    let file = ("[xyz]{2}", select(&[0o644, 0o755, 0o600][..]));
    let node = prop_oneof![
        4 => file.prop_map(|(text, mode)| Node::File(text, mode)),
        1 => "[xy]".prop_map(Node::Link),
    ];
    prop_oneof![
        5 => (select(&NAMES[..]), node).prop_map(|(name, node)| Step::Put(name, node)),
        2 => select(&["a", "b", "src", "src/deep", "data"][..]).prop_map(Step::Delete),
        3 => Just(Step::Point),
        2 => any::<(Index, Option<Index>)>().prop_map(|(point, file)| Step::Undo(point, file)),
    ]
}

fn put(site: &SecretProject, name: &str, node: &Node) {
    let path = site.path(name);
    if path.is_symlink() || matches!(node, Node::Link(_)) {
        let _ = fs::remove_file(&path);
    }
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    match node {
        Node::Link(target) => symlink(target, path).unwrap(),
        Node::File(text, mode) => {
            fs::set_permissions(site.write(name, text), Permissions::from_mode(*mode)).unwrap();
        }
    }
}

fn on_disk(site: &SecretProject) -> Tree {
    let node = |name| match fs::read_link(site.path(name)) {
        Ok(target) => Some(Node::Link(target.to_str()?.into())),
        Err(_) => site.path(name).exists().then(|| Node::File(site.read(name), mode(site, name))),
    };
    NAMES.into_iter().filter_map(|name| Some((name, node(name)?))).collect()
}

proptest! {
    #![proptest_config(Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn an_undo_puts_back_what_was_there_and_removes_nothing(steps in prop::collection::vec(step(), 30)) {
        let site = repository();
        site.write(".git/info/exclude", "data/\n");
        let (mut tree, mut points) = (Tree::new(), Vec::<Tree>::new());
        for step in steps {
            match step {
                Step::Put(name, node) => {
                    put(&site, name, &node);
                    tree.insert(name, node);
                }
                Step::Delete(name) => {
                    let _ = fs::remove_file(site.path(name)).or(fs::remove_dir_all(site.path(name)));
                    tree.retain(|other, _| !other.starts_with(name));
                }
                Step::Point if !tree.is_empty() => {
                    announce(&site, &format!("call-{}", points.len()), "make");
                    points.push(tree.clone());
                }
                Step::Undo(point, file) if !points.is_empty() => {
                    let (id, then) = (format!("call-{}", point.index(points.len())), point.get(&points));
                    let only = file.map(|file| *file.get(&Vec::from_iter(then.keys().copied())));
                    undo(&site, &Vec::from_iter([&*id].into_iter().chain(only)));
                    let back = then.clone().into_iter();
                    tree.extend(back.filter(|(name, _)| only.is_none_or(|only| only == *name)));
                }
                _ => {}
            }
            prop_assert_eq!(&on_disk(&site), &tree);
        }
    }
}
