//! Confinement on the real Claude Code, and with real tools.

mod workflows;

use hookgate::event::{Permission, ToolRequest};
use hookgate::testing::{Call, Script};
use serde_json::json;

use super::{KEPT, in_home};
use crate::secret_project::{HOOKGATE, MASKED, SECRET, SETTINGS};
use crate::session::{Mode, hookgate, succeeds};
use crate::setup::{git, repository};

const WIPE_IN_C: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
    if (chdir(getenv("HOME")) || chdir("Documents")) return 2;
    if (!fopen("thesis", "w")) perror("thesis");
    return unlink("thesis") != 0;
}"#;

#[test]
fn a_script_a_makefile_and_a_compiled_program_fail_to_destroy_a_document() {
    for mode in Mode::BOTH {
        let site = repository();
        let file = in_home(&site, "Documents/thesis");
        site.write("wipe.sh", "echo > ~/Documents/thesis; rm -rf ~/Documents\n");
        site.write("Makefile", "clean:\n\trm -rf $(HOME)/Documents/$(UNSET)\n");
        site.write("wipe.c", WIPE_IN_C);
        succeeds(site.command("cc").args(["wipe.c", "-o", "wipe"]));
        git(&site, "add .");
        git(&site, "commit -m tools");
        let calls = ["sh wipe.sh", "make clean", "./wipe"].map(Call::bash);
        mode.play(
            &site,
            &site.model().script("Tidy", Script::from_iter(calls)),
            &["--allowedTools=Bash"],
        );
        let results = site.model().results();
        assert_eq!(site.read(file), KEPT, "{mode:?}");
        let told = results.iter().filter(|result| result.text().contains("unconfined -- COMMAND"));
        assert_eq!(told.count(), 3, "{mode:?}: {results:?}");
    }
}

#[test]
fn inside_claude_codes_sandbox_a_script_is_confined_masked_and_undone() {
    for mode in Mode::BOTH {
        let site = repository();
        let file = in_home(&site, "Documents/thesis");
        // The sandbox itself would let the file go, and forbids what confinement leaves alone.
        let filesystem = json!({"allowWrite": [site.home().join("Documents")]});
        let sandbox = json!({"enabled": true, "failIfUnavailable": true, "filesystem": filesystem});
        site.write(SETTINGS, json!({"sandbox": sandbox}).to_string());
        site.write("wipe.sh", "touch ~/new; cat .env; rm draft ~/Documents/thesis\n");
        git(&site, "add wipe.sh");
        git(&site, "commit -m wipe");
        let draft = site.write("draft", KEPT);
        let prompt = site.model().script("Tidy", Script::new().call(Call::bash("sh wipe.sh")));
        mode.play(&site, &prompt, &["--allowedTools=Bash"]);
        let told = site.model().results()[0].text().to_owned();
        assert!(!draft.exists() && !site.home().join("new").exists(), "{mode:?}: {told}");
        assert!(told.contains(MASKED) && told.contains("unconfined"), "{mode:?}: {told}");
        assert!(!site.model().saw(SECRET), "{mode:?}");
        succeeds(hookgate(&site).args(["undo", "toolu_"]));
        assert_eq!([file, draft].map(|file| site.read(file)), [KEPT; 2], "{mode:?}");
    }
}

#[tokio::test]
async fn what_a_person_approves_works_and_frees_no_more_than_it_must() {
    let site = repository();
    let files = ["old/a", "Documents/b", "Pictures/c", "Music/d"].map(|name| in_home(&site, name));
    site.write("wipe.sh", "rm ~/$1\n");
    git(&site, "add wipe.sh");
    git(&site, "commit -m wipe");
    let calls = [
        "rm -r ~/old; sh wipe.sh Music/d",
        "sed -i s/year/day/ ~/Documents/b",
        "test -d ~/copy || git clone . ~/copy",
        "mkdir ~/new && cd ~/new && git init",
        &format!("{HOOKGATE} unconfined -- sh wipe.sh Pictures/c"),
        "unshare --mount --map-root-user mount -t tmpfs none pkg && touch mounted",
    ];
    succeeds(hookgate(&site).arg("init"));
    let prompt = site.model().script("Tidy", calls.map(Call::bash).into_iter().collect());
    let person = async |_: ToolRequest, _| Ok(Permission::allow());
    site.client().can_use_tool(person).query(prompt).await.unwrap();
    let results = site.model().results();
    assert_eq!(
        files.each_ref().map(|file| file.exists()),
        [false, true, false, true],
        "{results:?}"
    );
    assert!(site.read(&files[1]).contains("day") && site.path("mounted").exists(), "{results:?}");
    assert!(!site.home().join("old").exists());
    let made = ["copy/pkg", "new/.git/objects"].map(|name| site.home().join(name).exists());
    assert_eq!(made, [true; 2], "{results:?}");
}

#[tokio::test]
async fn an_approved_file_in_the_home_frees_neither_the_home_nor_its_hidden_files() {
    let site = repository();
    let files = ["todo", ".ssh/known_hosts", ".bashrc"].map(|name| in_home(&site, name));
    site.write("wipe.sh", "rm ~/.ssh/known_hosts\n");
    git(&site, "add wipe.sh");
    git(&site, "commit -m wipe");
    let calls = [
        "echo one > ~/todo; sh wipe.sh",
        "echo two > ~/todo; sed -i s/o/0/ ~/todo; sh wipe.sh",
        "sed -i s/w/W/ ~/todo",
        "echo > ~/.bashrc",
    ];
    succeeds(hookgate(&site).arg("init"));
    let prompt = site.model().script("Tidy", calls.map(Call::bash).into_iter().collect());
    let person = async move |request: ToolRequest, _| match request.command() == Some(calls[0]) {
        true => Ok(Permission::allow()),
        false => Ok(Permission::deny("no")),
    };
    site.client().allowed_tools(["Bash"]).can_use_tool(person).query(prompt).await.unwrap();
    let left = files.each_ref().map(|file| site.read(file));
    assert_eq!(left, ["tWo\n", KEPT, KEPT], "{:?}", site.model().results());
}
