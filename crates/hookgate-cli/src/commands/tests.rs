//! Every `hookgate` command line that the docs show must be one that this program understands.

use std::fs;
use std::path::Path;

use clap::Parser;
use clap::error::ErrorKind;

use super::Command;

/// The command lines in `page`, from its blocks of shell and from between backticks.
fn command_lines(page: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, part) in page.replace("\\\n", " ").split("```").enumerate() {
        if index % 2 == 0 {
            lines.extend(part.split('`').skip(1).step_by(2).map(|code| code.replace('\n', " ")));
        } else if part.starts_with("sh\n") {
            lines.extend(part.split(['\n', '|']).map(String::from));
        } else if part.starts_with("console\n") {
            lines.extend(part.lines().filter_map(|line| line.strip_prefix("$ ")).map(String::from));
        }
    }
    lines
}

#[test]
fn each_command_in_the_docs_is_understood() -> std::io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let docs = fs::read_dir(root.join("docs"))?.flatten().map(|entry| entry.path());
    let (mut checked, mut faults) = (0, Vec::new());
    for page in docs.chain(["README.md", "CHANGELOG.md"].map(|name| root.join(name))) {
        for line in command_lines(&fs::read_to_string(&page)?) {
            let words = shlex::split(&line).unwrap_or_default().into_iter();
            let words =
                Vec::from_iter(words.take_while(|word| !["<", ">", ">>", "&&"].contains(&&**word)));
            // Prose also names a command without its arguments, and with placeholders for them.
            let [program, subcommand, ..] = &words[..] else { continue };
            if program != "hookgate"
                || subcommand == hookgate_core::WRAPPER
                || subcommand.contains('$')
            {
                continue;
            }
            checked += 1;
            if let Err(error) = Command::try_parse_from(&words)
                && matches!(
                    error.kind(),
                    ErrorKind::UnknownArgument
                        | ErrorKind::InvalidSubcommand
                        | ErrorKind::ArgumentConflict
                )
            {
                faults.push(format!("{}: {line}", page.display()));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
    assert!(checked > 100, "only {checked} commands were found");
    Ok(())
}
