//! Puts the files of a policy together, over the built-in rules.

use std::collections::BTreeSet;

use super::amendment::{Amendment, Author, Change, amend};
use super::packs;
use crate::policy::format::{self, Context, Override, Written};
use crate::policy::rule::{Line, Rule};
use crate::policy::settings::{Settings, USUAL_CANNOT_TELL};
use crate::policy::sources::{MAX_FILES, Top};
use crate::policy::{Authority, PolicyError, Sources, is_unedited_starter};

/// Why something in a project's file does not count.
pub(in crate::policy) const NOT_TRUSTED: &str = "a project's file loosens nothing unless it lies at the root and the user has run `hookgate init` there";

/// What the files come to.
#[derive(Debug, Default)]
pub(in crate::policy) struct Assembly {
    /// The files' rules, and the built-in ones that they amend.
    pub(in crate::policy) rules: Vec<Rule>,
    /// The ids of the built-in rules that are among those, or dropped.
    pub(super) amended: BTreeSet<String>,
    /// The rules that were switched off or replaced.
    pub(in crate::policy) dropped: Vec<Rule>,
    /// The built-in rules about secret files as the organisation has them, if it insists on masking.
    pub(super) masked: Vec<Rule>,
    /// The project's `allow` rules.
    pub(in crate::policy) ignored: Vec<Rule>,
    pub(in crate::policy) settings: Settings,
    /// A sentence for each thing in a file that does not count.
    pub(in crate::policy) notes: Vec<String>,
    /// The patterns that can never match.
    pub(in crate::policy) faults: Vec<PolicyError>,
}

/// A file together with all that it includes.
#[derive(Default)]
struct Tree<'s> {
    rules: Vec<Rule>,
    settings: Settings,
    /// What it says about built-in rules.
    amendments: Vec<Amendment<'s>>,
}

struct Assembler<'s> {
    sources: &'s Sources,
    assembly: Assembly,
    /// The files that are being included, from the top down.
    open: Vec<&'s str>,
    files_read: usize,
    /// The overrides of rules that are neither built in nor included.
    strays: Vec<(Written, Line, &'s str)>,
}

pub(super) fn assemble(sources: &Sources) -> Result<Assembly, PolicyError> {
    let assembly = Assembly::default();
    let mut assembler =
        Assembler { sources, assembly, open: Vec::new(), files_read: 0, strays: Vec::new() };
    let (mut all, mut organisation) = (Tree::default(), Settings::default());
    for top in &sources.tops {
        let mut tree = assembler.tree(top, &top.path, false)?;
        if top.authority == Authority::Organisation {
            organisation = binding(&tree);
            tree.settings = organisation.clone();
        } else {
            assembler.assembly.notes.extend(tree.settings.yield_tools_to(&organisation, &top.path));
        }
        all.join(tree);
    }
    if organisation.masks == Some(true) {
        all.settings.not_secret = organisation.not_secret;
        assembler.assembly.masked = secret_rules_of_organisation(&all.amendments)?;
    }
    assembler.finish(all)
}

/// The organisation's settings, with those that its rules rely on, so that none is got round.
fn binding(tree: &Tree<'_>) -> Settings {
    let restricting = || tree.rules.iter().filter(|rule| !rule.observes && !rule.allows());
    let decides = |amendment: &Amendment<'_>| {
        amendment.author.loosens() && matches!(amendment.change, Change::Decision(_))
    };
    let restricts = restricting().next().is_some() || tree.amendments.iter().any(decides);
    tree.settings.clone().over(Settings {
        cannot_tell: restricts.then_some(USUAL_CANNOT_TELL),
        masks: restricting().any(|rule| rule.secret).then_some(true),
        ..Settings::default()
    })
}

/// What the organisation alone has made of the built-in rules about secret files that are amended.
fn secret_rules_of_organisation(amendments: &[Amendment<'_>]) -> Result<Vec<Rule>, PolicyError> {
    let mut rules = Vec::new();
    for rule in packs::secret() {
        let mut own: Vec<_> =
            amendments.iter().filter(|amendment| amendment.id == rule.id).collect();
        if !own.is_empty() {
            own.retain(|amendment| amendment.author.authority == Authority::Organisation);
            rules.extend(amend(Rule::clone(rule), &own, &mut Vec::new())?.in_force);
        }
    }
    Ok(rules)
}

impl Tree<'_> {
    fn join(&mut self, other: Self) {
        self.rules.extend(other.rules);
        self.amendments.extend(other.amendments);
        self.settings = std::mem::take(&mut self.settings).beside(other.settings);
    }
}

impl<'s> Assembler<'s> {
    fn tree(
        &mut self,
        top: &'s Top,
        path: &'s str,
        observes: bool,
    ) -> Result<Tree<'s>, PolicyError> {
        let missing = || PolicyError::Unreadable {
            path: path.into(),
            cause: std::io::ErrorKind::NotFound.into(),
        };
        let file = self.sources.files.get(path).ok_or_else(missing)?;
        let (text, authority, subdirectory) =
            (file.text.as_str(), top.authority, top.subdirectory.as_str());
        let context =
            Context { name: path, authority, subdirectory, observes, is_proofread: false };
        let mut compiled =
            format::compile(text, context).map_err(|fault| fault.locate(path, text))?;
        self.assembly.faults.extend(compiled.dead.drain(..).map(|fault| fault.locate(path, text)));
        let is_trusted =
            authority != Authority::Project || (self.sources.is_trusted && subdirectory.is_empty());
        let author =
            Author { authority, is_trusted, observes: compiled.observes, subdirectory, text };

        let mut tree = Tree::default();
        self.open.push(path);
        self.files_read += 1;
        for (entry, included) in compiled.includes.iter().zip(&file.includes) {
            if let Some(cause) = self.obstacle(included) {
                return Err(entry
                    .fault(format!("cannot include `{included}`: {cause}"))
                    .locate(path, text));
            }
            tree.join(self.tree(top, included, compiled.observes)?);
        }
        self.open.pop();

        // An untouched copy of old built-in rules is nobody's wish to do without the new ones.
        let replaces = !compiled.rules.is_empty() && !is_unedited_starter(text);
        let replacing = compiled.rules.iter().filter(|rule| replaces && !rule.observes);
        let mut of_others: Vec<_> =
            replacing.filter_map(|rule| replacement(rule, author)).collect();
        let mut of_own = Vec::new();
        for table in compiled.overrides {
            let id = table.id.text.as_str();
            let is_elsewhere =
                tree.rules.iter().any(|rule| rule.id == id) || packs::by_id(id).is_some();
            // A rule on trial replaces nothing, so the override is still meant for the other.
            if compiled.rules.iter().any(|rule| rule.id == id && !(rule.observes && is_elsewhere)) {
                of_own
                    .push(amendment(table, Author { is_trusted: true, observes: false, ..author }));
                continue;
            }
            self.strays
                .extend((!is_elsewhere).then(|| (table.id.clone(), table.line.clone(), text)));
            of_others.push(amendment(table, author));
        }
        self.amend_included(&mut tree, of_others)?;
        for rule in compiled.rules {
            for mut rule in self.amend(rule, &of_own)? {
                rule.provenance.is_untrusted = !is_trusted;
                rule.provenance.keeper =
                    Some(if is_trusted { top.path.as_str() } else { path }.into());
                tree.rules.push(rule);
            }
        }
        tree.settings = self.settle(compiled.settings, tree.settings, author, path);
        Ok(tree)
    }

    fn obstacle(&self, included: &str) -> Option<String> {
        if self.open.contains(&included) {
            return Some("that makes a cycle, as it includes this file".into());
        }
        (self.files_read >= MAX_FILES).then(|| format!("a policy has at most {MAX_FILES} files"))
    }

    /// Applies a file's amendments to the rules that it includes, and passes the others on.
    fn amend_included(
        &mut self,
        tree: &mut Tree<'s>,
        mut own: Vec<Amendment<'s>>,
    ) -> Result<(), PolicyError> {
        let mut reached = BTreeSet::new();
        for rule in std::mem::take(&mut tree.rules) {
            if !rule.observes {
                reached.insert(rule.id.clone());
            }
            let rules = self.amend(rule, &own)?;
            tree.rules.extend(rules);
        }
        // A file's decision on a built-in rule outranks that of a file which it includes.
        let decides = |id: &str| {
            own.iter().any(|own| own.id == id && own.change != Change::None && own.author.loosens())
        };
        for included in tree.amendments.iter_mut().filter(|included| decides(&included.id)) {
            included.change = Change::None;
        }
        own.retain(|own| !reached.contains(&own.id) && packs::by_id(&own.id).is_some());
        tree.amendments.extend(own);
        Ok(())
    }

    fn amend(
        &mut self,
        rule: Rule,
        amendments: &[Amendment<'_>],
    ) -> Result<Vec<Rule>, PolicyError> {
        let id = rule.id.clone();
        let amendments: Vec<_> = amendments.iter().filter(|amendment| amendment.id == id).collect();
        let amended = amend(rule, &amendments, &mut self.assembly.faults)?;
        let notes = amended
            .resisted
            .iter()
            .map(|line| format!("{}: `{id}` stays in force: {NOT_TRUSTED}", line.source()));
        self.assembly.notes.extend(notes);
        self.assembly.dropped.extend(amended.dropped);
        Ok(amended.in_force)
    }

    fn settle(
        &mut self,
        mut own: Settings,
        included: Settings,
        author: Author<'_>,
        path: &str,
    ) -> Settings {
        if author.observes {
            let note = format!("{path}: its settings do not count while it only observes");
            if own != Settings::default() {
                self.assembly.notes.push(note);
            }
            return Settings::default();
        }
        if author.is_trusted {
            return own.over(included);
        }
        let dropped = own.drop_loosening().into_iter();
        self.assembly
            .notes
            .extend(dropped.map(|key| format!("{path}: `{key}` does not count: {NOT_TRUSTED}")));
        own.beside(included)
    }

    fn finish(mut self, all: Tree<'s>) -> Result<Assembly, PolicyError> {
        for (id, line, text) in std::mem::take(&mut self.strays) {
            let Some(rule) =
                all.rules.iter().chain(&self.assembly.dropped).find(|rule| rule.id == id.text)
            else {
                let message = format!(
                    "no built-in or included rule has the id `{}`: `hookgate policy` lists them",
                    id.text
                );
                return Err(id.fault(message).locate(&line.file, text));
            };
            let (at, owner) = (line.source(), rule.provenance.authority);
            self.assembly.notes.push(format!(
                "{at}: `{}` stays as it is: this file does not include that {owner} rule",
                id.text
            ));
        }
        let mut rules = all.rules;
        self.assembly.amended =
            all.amendments.iter().map(|amendment| amendment.id.clone()).collect();
        for rule in self.assembly.amended.clone().iter().filter_map(|id| packs::by_id(id)) {
            rules.extend(self.amend(rule.clone(), &all.amendments)?);
        }
        let is_ignored =
            |rule: &Rule| rule.allows() && rule.provenance.authority == Authority::Project;
        let (ignored, rules) = rules.into_iter().partition(is_ignored);
        Ok(Assembly { rules, ignored, settings: all.settings, ..self.assembly })
    }
}

fn replacement<'s>(rule: &Rule, author: Author<'s>) -> Option<Amendment<'s>> {
    let (id, line) = (rule.id.clone(), rule.provenance.line.clone()?);
    Some(Amendment { id, author, line, change: Change::Replace, except: Vec::new(), reason: None })
}

fn amendment(table: Override, author: Author<'_>) -> Amendment<'_> {
    let Override { id, line, decision, except, reason } = table;
    let change =
        decision.map_or(Change::None, |decision| decision.map_or(Change::Off, Change::Decision));
    Amendment { id: id.text, author, line, change, except, reason }
}
