//! The top-level switches of policy files, and which of them count.

use std::collections::BTreeSet;

use hookgate_sdk::Decision;

use super::tool_tables::ToolTable;

/// What files say. `None` where they are silent; of two values the greater is the stricter.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Settings {
    pub(super) cannot_tell: Option<Option<Decision>>,
    pub(super) masks: Option<bool>,
    pub(super) confines: Option<bool>,
    pub(super) sandboxes: Option<bool>,
    pub(super) keeps_undo_points: Option<bool>,
    pub(super) undo_budget: Option<u64>,
    pub(super) not_secret: BTreeSet<String>,
    pub(super) tools: Vec<ToolTable>,
}

/// What a call gets whose effects cannot be worked out, where no file says otherwise.
pub(super) const USUAL_CANNOT_TELL: Option<Decision> = Some(Decision::Ask);

/// How many bytes of ignored files undo keeps, where no file says otherwise.
pub(crate) const USUAL_UNDO_BUDGET: u64 = 1 << 30;

impl Settings {
    /// Takes out what is looser than the defaults, and gives those keys.
    pub(super) fn drop_loosening(&mut self) -> Vec<&'static str> {
        let dropped = [
            (
                "cannot_tell",
                self.cannot_tell.take_if(|stated| *stated < USUAL_CANNOT_TELL).is_some(),
            ),
            ("mask_secrets", self.masks.take_if(|is_on| !*is_on).is_some()),
            ("confine", self.confines.take_if(|is_on| !*is_on).is_some()),
            ("undo", self.keeps_undo_points.take_if(|is_on| !*is_on).is_some()),
            ("undo_budget", self.undo_budget.take_if(|it| *it < USUAL_UNDO_BUDGET).is_some()),
            ("not_secret", !std::mem::take(&mut self.not_secret).is_empty()),
            ("local = false", self.drop_from_tools(|table| &mut table.is_local)),
            ("mask = false", self.drop_from_tools(|table| &mut table.masks)),
        ];
        dropped.into_iter().filter_map(|(key, was_there)| was_there.then_some(key)).collect()
    }

    /// Takes out of the tools' tables what would get round the `organisation`, and gives a note on
    /// each such key of the file at `path`.
    pub(super) fn yield_tools_to(&mut self, organisation: &Self, path: &str) -> Vec<String> {
        let mut notes = Vec::new();
        // An organisation that has rules also has this setting, so that none is got round.
        if organisation.cannot_tell.flatten().is_some()
            && self.drop_from_tools(|table| &mut table.is_local)
        {
            notes.push(format!(
                "{path}: `local = false` does not count: the organisation has rules"
            ));
        }
        if organisation.masks == Some(true) && self.drop_from_tools(|table| &mut table.masks) {
            notes.push(format!(
                "{path}: `mask = false` does not count: the organisation masks secrets"
            ));
        }
        notes
    }

    /// Takes `key` out of each tool's table in which it is `false`, and says whether any had it.
    fn drop_from_tools(&mut self, key: fn(&mut ToolTable) -> &mut Option<bool>) -> bool {
        let mut was_there = false;
        for table in &mut self.tools {
            was_there |= key(table).take_if(|is_on| !*is_on).is_some();
        }
        was_there
    }

    /// The stricter of what two files say.
    pub(super) fn beside(self, other: Self) -> Self {
        Self {
            cannot_tell: self.cannot_tell.max(other.cannot_tell),
            masks: self.masks.max(other.masks),
            confines: self.confines.max(other.confines),
            sandboxes: self.sandboxes.max(other.sandboxes),
            keeps_undo_points: self.keeps_undo_points.max(other.keeps_undo_points),
            undo_budget: self.undo_budget.max(other.undo_budget),
            not_secret: &self.not_secret | &other.not_secret,
            tools: [self.tools, other.tools].concat(),
        }
    }

    /// What a file says, and where it is silent what those say that it includes.
    pub(super) fn over(self, included: Self) -> Self {
        Self {
            cannot_tell: self.cannot_tell.or(included.cannot_tell),
            masks: self.masks.or(included.masks),
            confines: self.confines.or(included.confines),
            sandboxes: self.sandboxes.or(included.sandboxes),
            keeps_undo_points: self.keeps_undo_points.or(included.keeps_undo_points),
            undo_budget: self.undo_budget.or(included.undo_budget),
            not_secret: &self.not_secret | &included.not_secret,
            tools: [self.tools, included.tools].concat(),
        }
    }
}
