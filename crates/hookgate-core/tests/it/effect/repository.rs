//! The one way to run git: what it answers, and what it never starts.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use hookgate_effects::repository::{GitError, Repository, branch_at, is_disposable};

use super::Checkout;

fn open(checkout: &Checkout) -> Repository {
    Repository::at(&checkout.project, &checkout.home).unwrap()
}

fn unsaved_names(checkout: &Checkout) -> Vec<String> {
    let files = open(checkout).unsaved(&[&checkout.project]).unwrap();
    let name = |path: &Path| path.strip_prefix(&checkout.project).unwrap().display().to_string();
    let mut names: Vec<_> = files.iter().map(|file| name(&file.path)).collect();
    names.sort();
    names
}

#[test]
fn no_subcommand_starts_a_program_that_a_config_names() {
    let checkout = Checkout::new(&[("a.txt", "one\n"), (".gitattributes", "* filter=x diff=x\n")]);
    checkout.sh(r#"
        git init -q sub && (cd sub && cp ../a.txt ../.gitattributes . && git add -A && git commit -qm A)
        git add sub 2>/dev/null; git commit -qm Sub; echo two > a.txt; echo two > sub/a.txt
        printf '#!/bin/sh\ntouch "%s"; cat\n' "$PWD/../ran" > ../spy; chmod +x ../spy
        mkdir .git/hooks; cp ../spy .git/hooks/reference-transaction; cp ../spy .git/hooks/post-index-change
        for key in core.fsmonitor filter.x.clean filter.x.smudge diff.x.textconv diff.external; do
            git config $key "$PWD/../spy"
        done
        git -C sub config filter.y.clean "$PWD/../spy"; echo '* filter=y' > sub/.gitattributes
    "#);
    let repository = open(&checkout);
    let commands = [
        "status",
        "diff HEAD",
        "diff-files -p",
        "log -p",
        "ls-files -m",
        "hash-object a.txt",
        "cat-file --filters HEAD:a.txt",
        "update-ref refs/heads/copy HEAD",
        "update-index --add a.txt",
        "read-tree HEAD",
    ];
    for command in commands {
        let (subcommand, args) = command.split_once(' ').unwrap_or((command, ""));
        repository.git(subcommand).args(args.split_whitespace()).output().unwrap();
        assert!(!checkout.home.join("ran").exists(), "{command}");
    }
    assert!(matches!(repository.git("commit").output(), Err(GitError::UnknownSubcommand(_))));
    checkout.sh("git status </dev/null");
    assert!(checkout.home.join("ran").exists());
}

#[test]
fn a_git_that_hangs_is_killed() {
    let checkout = Checkout::new(&[]);
    checkout.sh("mkfifo .git/pipe; git config include.path pipe");
    let repository = open(&checkout);
    let answer = repository.git("rev-parse").arg("HEAD").timeout(Duration::from_millis(50)).text();
    assert!(matches!(answer, Err(GitError::Timeout(_))), "{answer:?}");
}

#[test]
fn a_failure_names_its_cause_and_is_not_a_no() {
    let checkout = Checkout::new(&[]);
    assert_eq!(open(&checkout).resolve("missing").unwrap(), None);
    checkout.put(".git/config", "[broken");
    let error = open(&checkout).resolve("missing").unwrap_err().to_string();
    assert!(error.contains("bad config line"), "{error}");
}

#[test]
fn objects_larger_than_a_pipe_go_in_and_come_out() {
    let checkout = Checkout::new(&[]);
    let (repository, content) = (open(&checkout), vec![b'x'; 1 << 20]);
    let id = repository.git("hash-object").args(["-w", "--stdin"]).input(&content[..]).text();
    let (id, missing) = (id.unwrap(), "0".repeat(40));
    let mut seen = Vec::new();
    let note = |position, size, content: &mut dyn Read| {
        let mut start = [0; 2];
        content.read_exact(&mut start)?;
        seen.push((position, size, start));
        Ok(())
    };
    repository.read_objects(&[&id, &missing, &id], note).unwrap();
    assert_eq!(seen, [(0, 1 << 20, *b"xx"), (2, 1 << 20, *b"xx")]);
}

#[test]
fn the_config_is_read_as_git_reads_it() {
    let checkout = Checkout::new(&[]);
    checkout
        .put("../.gitconfig", "[alias]\r\nST = \"status\" -s ; short\r\n[commit]\r\ngpgSign\r\n");
    checkout.put(".git/more", "[remote \"My.Fork\"]\nurl = a\\\nb\n");
    checkout.sh("git config include.path more");
    let repository = open(&checkout);
    let config = repository.config().unwrap();
    assert_eq!(config.get("alias.st"), Some("status -s"));
    assert_eq!(config.is_on("commit.gpgsign"), Some(true));
    assert_eq!(Vec::from_iter(config.by_subsection("remote", "url")), [("My.Fork", "ab")]);
}

#[test]
fn the_branch_is_known_however_refs_are_stored() {
    for format in ["files", "reftable"] {
        let checkout = Checkout::empty();
        // A git before 2.45 knows only files, and ignores the variable.
        checkout.sh(&format!(
            "GIT_DEFAULT_REF_FORMAT={format} git init -q -b trunk; git commit -qm A --allow-empty"
        ));
        assert_eq!(branch_at(&checkout.project).unwrap().as_deref(), Some("trunk"));
        checkout.sh("git switch -q --detach");
        assert_eq!(branch_at(&checkout.project).unwrap(), None);
    }
}

#[test]
fn a_large_file_is_unsaved_only_once_it_differs_from_its_pointer() {
    let checkout = Checkout::new(&[]);
    checkout
        .sh("git lfs install --local; git lfs track '*.bin'; seq 999 > a.bin; seq 99 > b.bin; \
        git add -A; git commit -qm Large; touch -d tomorrow a.bin b.bin");
    assert!(checkout.sh("git show HEAD:a.bin").starts_with("version https://git-lfs"));
    assert_eq!(unsaved_names(&checkout), [""; 0]);
    checkout.sh("seq 99 | tr 1 2 > b.bin");
    assert_eq!(unsaved_names(&checkout), ["b.bin"]);
}

#[test]
fn only_what_a_tool_makes_again_is_disposable() {
    let never_ignored = "src/image-cache/a.py build/release.sh chair.obj dist/app.js notes.log";
    let ignored_data = "public/photos/a.jpg out/report.csv db/000003.log chair.obj backup.tgz \
        build/results.csv tmp/export.json logs/run1/metrics.json lib/app.db src/cache/.env";
    let ignored_output = "dist/app.js dist/assets/logo.png build/lib/pkg/table.csv lib/index.js \
        logs/app.log.2.gz main.o .cache/x.db vendor/a/README.md tmp/cache/x obj/project.assets.json";
    let always = "node_modules/a/b.js src/__pycache__/a.pyc .DS_Store shop.egg-info/PKG-INFO";
    let cases = [
        (never_ignored, false, false),
        (ignored_data, true, false),
        (ignored_output, true, true),
        (always, false, true),
    ];
    for (paths, is_ignored, expected) in cases {
        for path in paths.split_whitespace() {
            assert_eq!(is_disposable(Path::new(path), is_ignored), expected, "{path}");
        }
    }
}

#[test]
fn a_generated_site_is_output_but_for_the_data_beside_it() {
    let checkout =
        Checkout::new(&[(".gitignore", "out/\n/public/photos/\n"), ("public/index.html", "")]);
    for name in ["out/index.html", "out/img/logo.png", "out/report.csv", "public/photos/a.jpg"] {
        checkout.put(name, "x");
    }
    assert_eq!(unsaved_names(&checkout), ["out/report.csv", "public/photos/a.jpg"]);
}
