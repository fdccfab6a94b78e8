//! Undo after a real session.

use hookgate::testing::{Call, Script};

use super::undo;
use crate::session::Mode;
use crate::setup::{git, repository};

#[test]
fn every_byte_comes_back_after_a_committed_script_wipes_the_work() {
    for mode in Mode::BOTH {
        let site = repository();
        site.write("reset.sh", "rm -rf drafts; : > pkg/README.md\n");
        git(&site, "add reset.sh");
        git(&site, "commit -m reset");
        let work = [("drafts/plan.md", "a day's work"), ("pkg/README.md", "edited")];
        work.iter().for_each(|(name, text)| drop(site.write(name, text)));
        let prompt = site.model().script("Reset", Script::new().call(Call::bash("sh reset.sh")));
        mode.play(&site, &prompt, &["--allowedTools=Bash"]);
        assert!(!site.path("drafts").exists(), "{mode:?}: {:?}", site.model().results());

        undo(&site, &["toolu_"]);
        assert_eq!(work.map(|(name, _)| site.read(name)), work.map(|(_, text)| text), "{mode:?}");
    }
}
