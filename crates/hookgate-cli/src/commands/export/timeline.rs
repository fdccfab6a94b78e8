//! Lays a session's entries out along one axis of time, in a lane for each agent.

use std::time::Duration;

use indexmap::IndexMap;
use jiff::Timestamp;

use crate::ui::clock;

/// A stretch in which no call runs is drawn as no longer than this.
const LONGEST_GAP: Duration = Duration::from_secs(10);
/// How many calls of one agent are drawn above each other. Any more overlap.
const MAX_ROWS: usize = 6;
const TICKS: u8 = 4;

pub(super) struct Timeline {
    pub(super) lanes: IndexMap<String, Lane>,
    /// The times at even steps along the axis, both ends included.
    pub(super) ticks: Vec<Timestamp>,
    /// How much time the whole width stands for.
    pub(super) length: Duration,
    /// Whether some gap is drawn shorter than it was.
    pub(super) shortened: bool,
}

#[derive(Default)]
pub(super) struct Lane {
    pub(super) marks: Vec<Mark>,
    /// When the last call in each row ends.
    pub(super) rows: Vec<Timestamp>,
}

pub(super) struct Mark {
    /// Which of the stretches it stands for.
    pub(super) item: usize,
    /// How wide its wait is, which ends where it begins to run.
    pub(super) wait: f64,
    pub(super) left: f64,
    pub(super) width: f64,
    pub(super) row: usize,
}

/// The time that one entry took.
pub(super) struct Stretch<'a> {
    pub(super) lane: &'a str,
    pub(super) start: Timestamp,
    /// `None` for an event, which is drawn as a point.
    pub(super) end: Option<Timestamp>,
    /// For how long before its end it ran. Until then it waited.
    pub(super) ran: Duration,
}

#[derive(Default)]
struct Axis {
    /// Each time at which something starts or ends, with its distance along the axis in seconds.
    points: Vec<(Timestamp, f64)>,
    shortened: bool,
}

impl Timeline {
    /// `stretches` are in the order of their starts.
    pub(super) fn new(stretches: &[Stretch<'_>]) -> Self {
        let axis = Axis::new(stretches);
        let mut lanes = IndexMap::<String, Lane>::new();
        for (item, stretch) in stretches.iter().enumerate() {
            let lane = lanes.entry(stretch.lane.into()).or_default();
            let left = axis.percent(stretch.running_from());
            let wait = left - axis.percent(stretch.start);
            let width = axis.percent(stretch.end.unwrap_or(stretch.start)) - left;
            let row = stretch.end.map_or(0, |end| lane.seat(stretch.start, end));
            lane.marks.push(Mark { item, wait, left, width, row });
        }
        let shares = (0..=TICKS).map(|tick| f64::from(tick) / f64::from(TICKS));
        let ticks = shares.filter_map(|share| axis.time(share)).collect();
        Self {
            lanes,
            ticks,
            length: Duration::from_secs_f64(axis.length()),
            shortened: axis.shortened,
        }
    }
}

impl Stretch<'_> {
    fn running_from(&self) -> Timestamp {
        let from = self.end.and_then(|end| end.checked_sub(self.ran).ok());
        from.map_or(self.start, |from| from.max(self.start))
    }
}

impl Lane {
    /// Takes the first row that is free at `start`.
    fn seat(&mut self, start: Timestamp, end: Timestamp) -> usize {
        let free = self.rows.iter().position(|&taken| taken <= start);
        let row = free.unwrap_or(self.rows.len()).min(MAX_ROWS - 1);
        self.rows.resize(self.rows.len().max(row + 1), end);
        self.rows[row] = self.rows[row].max(end);
        row
    }
}

impl Axis {
    fn new(stretches: &[Stretch<'_>]) -> Self {
        // Each time, with how it changes the number of calls that are running.
        let edges = stretches.iter().flat_map(|stretch| match stretch.end {
            Some(end) => [(stretch.start, 0), (stretch.running_from(), 1), (end, -1)],
            None => [(stretch.start, 0); 3],
        });
        let mut edges: Vec<(Timestamp, i64)> = edges.collect();
        edges.sort();
        let (mut axis, mut running) = (Self::default(), 0);
        for (time, change) in edges {
            let (last, distance) = axis.points.last().copied().unwrap_or((time, 0.0));
            let gap = clock::between(last, time);
            let drawn = if running > 0 { gap } else { gap.min(LONGEST_GAP) };
            axis.points.push((time, distance + drawn.as_secs_f64()));
            axis.shortened |= drawn < gap;
            running += change;
        }
        axis
    }

    fn length(&self) -> f64 {
        self.points.last().map_or(0.0, |&(_, distance)| distance)
    }

    fn percent(&self, time: Timestamp) -> f64 {
        let point = self.points.get(self.points.partition_point(|&(other, _)| other < time));
        100.0 * point.map_or(0.0, |&(_, distance)| distance) / self.length().max(f64::EPSILON)
    }

    /// The time at `share` of the axis.
    fn time(&self, share: f64) -> Option<Timestamp> {
        let wanted = share * self.length();
        let &(time, distance) = self.points.iter().rfind(|&&(_, distance)| distance <= wanted)?;
        time.checked_add(Duration::from_secs_f64(wanted - distance)).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_pause_is_shortened_but_no_long_call_and_calls_that_overlap_get_a_row_each() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let stretches = [(0, 75), (25, 75), (86_400, 86_415)].map(|(start, end)| Stretch {
            lane: "main",
            start: at(start),
            end: Some(at(end)),
            ran: Duration::from_secs(end.abs_diff(start)),
        });
        let timeline = Timeline::new(&stretches);
        let marks =
            timeline.lanes["main"].marks.iter().map(|mark| (mark.left, mark.width, mark.row));
        assert_eq!(marks.collect::<Vec<_>>(), [(0.0, 75.0, 0), (25.0, 50.0, 1), (85.0, 15.0, 0)]);
        assert!(timeline.shortened);
    }
}
