//! The undo points of one workspace, for those who list and undo them.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Error;
use super::first_format::{self, OldPoint};
use super::point::{Cause, Record};
use super::restore::{Restored, Survey};
use super::settings::UndoSettings;
use super::storage::{self, PROMPT, PointFile, RootStore, id_in_name};
use super::summary::{Part, Point};
use crate::Places;

/// The undo points of a workspace.
#[derive(Clone, Debug)]
pub struct Store {
    pub(super) places: Places,
    pub(super) settings: UndoSettings,
    /// The stores in which this project's calls have points.
    pub(super) roots: Vec<RootStore>,
    /// Those among them that others use too: the home's, and those of directories that a session added.
    pub(super) visited: Vec<RootStore>,
    /// The stores of other workspaces. A point in one of them can still be named by its id.
    pub(super) others: Vec<RootStore>,
    /// What [`catch_up`](Self::catch_up) has found. It stands in for the files of the same points.
    pub(super) fresh: Vec<Part>,
}

/// Where a point is kept. Telling that much takes no more than listing a directory.
enum Location<'a> {
    File(&'a RootStore, PointFile),
    Fresh(&'a Part),
    FirstFormat(OldPoint),
}

impl Store {
    /// Every point, oldest first. One that cannot be read is left out.
    ///
    /// # Errors
    ///
    /// If a store cannot be listed.
    pub fn points(&self) -> Result<Vec<Point>, Error> {
        Ok(self.recent(usize::MAX)?.0)
    }

    /// The newest `count` points, oldest first, and how many among them cannot be read.
    #[doc(hidden)]
    pub fn recent(&self, count: usize) -> Result<(Vec<Point>, usize), Error> {
        let (locations, mut damaged) = self.locations(&self.roots, true)?;
        let (mut parts, mut calls) = (Vec::new(), BTreeSet::new());
        for location in locations.iter().rev() {
            if calls.len() >= count && !calls.contains(&location.id()) {
                break;
            }
            match self.read(location) {
                Ok(found) if found.iter().any(|part| self.is_listed(part)) => {
                    calls.insert(location.id());
                    parts.extend(found);
                }
                Ok(_) => {}
                Err(_) => damaged += 1,
            }
        }
        Ok((Point::group(parts), damaged))
    }

    /// The point of the call `id`, if it changed anything.
    ///
    /// # Errors
    ///
    /// If it is there and cannot be read.
    pub fn point(&self, id: &str) -> Result<Option<Point>, Error> {
        Ok(self.starting_with(id)?.into_iter().rfind(|point| point.id() == id))
    }

    /// The points whose id starts with `start`, oldest first. Other workspaces count only if this
    /// one has none.
    #[doc(hidden)]
    pub fn starting_with(&self, start: &str) -> Result<Vec<Point>, Error> {
        let in_name = id_in_name(start);
        for (stores, is_here) in [(&self.roots, true), (&self.others, false)] {
            let mut parts = Vec::new();
            for location in
                self.locations(stores, is_here)?.0.iter().filter(|it| it.id().starts_with(&in_name))
            {
                parts.extend(self.read(location).map_err(|cause| self.error(cause))?);
            }
            parts.retain(|part| {
                part.record.is_visible() && part.record.heading.id.starts_with(start)
            });
            if !parts.is_empty() {
                return Ok(Point::group(parts));
            }
        }
        Ok(Vec::new())
    }

    /// The point of the agent's latest call that changed anything.
    #[doc(hidden)]
    pub fn last(&self) -> Result<Option<Point>, Error> {
        for location in self.locations(&self.roots, true)?.0.iter().rev() {
            // Passing over a damaged point would undo another call than the one that is meant.
            let parts = self.read(location).map_err(|cause| self.error(cause))?;
            let is_call =
                |part: &&Part| self.is_listed(part) && part.record.heading.cause == Cause::Call;
            if let Some(part) = parts.iter().find(is_call) {
                return self.point(&part.record.heading.id);
            }
        }
        Ok(None)
    }

    /// `first` and all later points, oldest first.
    #[doc(hidden)]
    pub fn since(&self, first: &Point) -> Result<Vec<Point>, Error> {
        let mut points = self.matching(first.heading.order, |point| point.id() != first.id())?;
        points.insert(0, first.clone());
        Ok(points)
    }

    /// The points since the user's last prompt, oldest first. `None` if no prompt is known.
    #[doc(hidden)]
    pub fn since_prompt(&self) -> Result<Option<Vec<Point>>, Error> {
        let nearest =
            self.roots.iter().filter(|store| self.places.start().starts_with(&store.root));
        let mut nearest: Vec<_> = nearest.collect();
        nearest.sort_by_key(|store| std::cmp::Reverse(store.root.as_os_str().len()));
        let Some(file) = nearest.iter().map(|store| store.path(PROMPT)).find(|file| file.exists())
        else {
            return Ok(None);
        };
        let time = storage::read::<Timestamp>(&file).map_err(|cause| self.error(cause))?;
        time.map(|time| self.matching(time.as_microsecond(), |point| point.time() >= time))
            .transpose()
    }

    /// The points from the place `order` on that are `wanted`. What the user did between calls is
    /// not among them.
    fn matching(&self, order: i64, wanted: impl Fn(&Point) -> bool) -> Result<Vec<Point>, Error> {
        let mut parts = Vec::new();
        for location in self.locations(&self.roots, true)?.0.iter().filter(|it| it.order() >= order)
        {
            parts.extend(self.read(location).map_err(|cause| self.error(cause))?);
        }
        parts.retain(|part| {
            self.is_listed(part) && part.record.heading.cause != Cause::BetweenCalls
        });
        Ok(Point::group(parts).into_iter().filter(wanted).collect())
    }

    /// What undoing `point` would do to the files as they are now.
    ///
    /// # Errors
    ///
    /// None at present: a point is read whole when it is listed.
    pub fn survey(&self, point: &Point) -> Result<Survey, Error> {
        Ok(self.plan(std::slice::from_ref(point), &[]))
    }

    /// What undoing `points`, which come oldest first, would do. With any real `paths`, it is
    /// limited to what lies at or beneath those.
    #[doc(hidden)]
    pub fn plan(&self, points: &[Point], paths: &[PathBuf]) -> Survey {
        Survey::of(points, paths, &self.settings)
    }

    /// Does what `survey` says, after taking a copy of all that this replaces.
    #[doc(hidden)]
    pub fn restore(&self, survey: &Survey) -> Restored {
        survey.carry_out(&self.settings, self.places.project())
    }

    /// Calls `visit` with each file that `survey` would bring back, and the content that it would
    /// get. Returns the files for which that failed.
    #[doc(hidden)]
    pub fn read_old_versions(
        &self,
        survey: &Survey,
        visit: impl FnMut(&Path, &mut dyn Read) -> io::Result<()>,
    ) -> Vec<(PathBuf, io::Error)> {
        survey.read_old_versions(&self.settings, visit)
    }

    /// A store that is only visited also has the points of other projects.
    fn is_listed(&self, part: &Part) -> bool {
        let is_shared = self.visited.contains(&part.store);
        let project: &Path = &part.record.heading.project;
        let is_ours = project == self.places.project()
            || (self.places.start().starts_with(project) && !self.settings.holds_home(project));
        part.record.is_visible() && (!is_shared || is_ours)
    }

    pub(super) fn first_format_directory(&self) -> PathBuf {
        self.places.state().join("undo")
    }

    pub(super) fn is_here(&self, point: &OldPoint) -> bool {
        let is_ours = |root: &Path| {
            self.places.start().starts_with(root) || self.places.workspace().root_of(root).is_some()
        };
        point.roots.iter().any(|root| is_ours(root))
    }

    /// The points in `stores`, oldest first, and the number of first-format points that are damaged.
    fn locations<'a>(
        &'a self,
        stores: &'a [RootStore],
        is_here: bool,
    ) -> Result<(Vec<Location<'a>>, usize), Error> {
        let mut locations = Vec::new();
        for store in stores {
            let fresh: Vec<_> = self.fresh.iter().filter(|part| part.store == *store).collect();
            let mut files = store.point_files().map_err(|cause| self.error(cause))?;
            files.retain(|file| fresh.iter().all(|part| part.record.heading.order != file.order));
            locations.extend(files.into_iter().map(|file| Location::File(store, file)));
            locations.extend(fresh.into_iter().map(Location::Fresh));
        }
        let (old, damaged) = first_format::points(&self.first_format_directory())
            .map_err(|cause| self.error(cause))?;
        locations.extend(
            old.into_iter()
                .filter(|point| self.is_here(point) == is_here)
                .map(Location::FirstFormat),
        );
        locations.sort_by_key(Location::order);
        Ok((locations, damaged))
    }

    fn read(&self, location: &Location<'_>) -> io::Result<Vec<Part>> {
        match location {
            Location::File(store, file) => {
                let record = storage::read::<Record>(&file.path)?;
                Ok(record.into_iter().map(|record| Part::new(store, record)).collect())
            }
            Location::Fresh(part) => Ok(vec![(*part).clone()]),
            Location::FirstFormat(point) => point.parts(&self.first_format_directory()),
        }
    }

    pub(super) fn error(&self, cause: io::Error) -> Error {
        Error { directory: self.first_format_directory(), cause }
    }
}

impl Location<'_> {
    /// The call's id, spelt as in a file's name.
    fn id(&self) -> String {
        match self {
            Self::File(_, file) => file.id.clone(),
            Self::Fresh(part) => id_in_name(&part.record.heading.id),
            Self::FirstFormat(point) => id_in_name(&point.id),
        }
    }

    fn order(&self) -> i64 {
        match self {
            Self::File(_, file) => file.order,
            Self::Fresh(part) => part.record.heading.order,
            Self::FirstFormat(point) => point.time.as_microsecond(),
        }
    }
}
