//! Lays a session's entries out along one axis of time, in a lane for each agent.

use std::time::Duration;

use indexmap::IndexMap;
use jiff::Timestamp;

use crate::ui::clock;

/// A stretch in which nothing starts or ends is drawn as no longer than this.
const LONGEST_GAP: Duration = Duration::from_secs(10);
/// The narrowest mark, in per cent of the axis.
const MIN_WIDTH: f64 = 0.5;
/// How many calls of one agent are drawn above each other. Any more overlap.
const MAX_ROWS: usize = 6;
const TICKS: u8 = 4;

pub(super) struct Timeline {
    pub(super) lanes: IndexMap<String, Lane>,
    /// The times of day at even steps along the axis, both ends included.
    pub(super) ticks: Vec<String>,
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
}

/// Each time at which something starts or ends, with its distance along the axis in seconds.
struct Axis(Vec<(Timestamp, f64)>);

impl Timeline {
    /// `stretches` are in the order of their starts.
    pub(super) fn new(stretches: &[Stretch<'_>]) -> Self {
        let axis = Axis::new(stretches.iter().flat_map(|it| it.end.into_iter().chain([it.start])));
        let mut lanes = IndexMap::<String, Lane>::new();
        for (item, stretch) in stretches.iter().enumerate() {
            let lane = lanes.entry(stretch.lane.into()).or_default();
            let left = axis.percent(stretch.start).min(100.0 - MIN_WIDTH);
            let width = (axis.percent(stretch.end.unwrap_or(stretch.start)) - left).max(MIN_WIDTH);
            let row = stretch.end.map_or(0, |end| lane.seat(stretch.start, end));
            lane.marks.push(Mark { item, left, width, row });
        }
        let shares = (0..=TICKS).map(|tick| f64::from(tick) / f64::from(TICKS));
        let ticks = shares.filter_map(|share| axis.time(share)).map(clock::of_day).collect();
        let shortened = axis.0.windows(2).any(|it| clock::between(it[0].0, it[1].0) > LONGEST_GAP);
        Self { lanes, ticks, shortened }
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
    fn new(times: impl Iterator<Item = Timestamp>) -> Self {
        let mut points: Vec<_> = times.map(|time| (time, 0.0)).collect();
        points.sort_by_key(|&(time, _)| time);
        for at in 1..points.len() {
            let (time, distance) = points[at - 1];
            let gap = clock::between(time, points[at].0).min(LONGEST_GAP);
            points[at].1 = distance + gap.as_secs_f64();
        }
        Self(points)
    }

    fn length(&self) -> f64 {
        self.0.last().map_or(0.0, |&(_, distance)| distance)
    }

    fn percent(&self, time: Timestamp) -> f64 {
        let point = self.0.get(self.0.partition_point(|&(other, _)| other < time));
        100.0 * point.map_or(0.0, |&(_, distance)| distance) / self.length().max(f64::EPSILON)
    }

    /// The time at `share` of the axis.
    fn time(&self, share: f64) -> Option<Timestamp> {
        let wanted = share * self.length();
        let &(time, distance) = self.0.iter().rfind(|&&(_, distance)| distance <= wanted)?;
        time.checked_add(Duration::from_secs_f64(wanted - distance)).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_pause_is_shortened_and_calls_that_overlap_get_a_row_each() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let stretches = [(0, 5), (1, 5), (86_400, 86_405)].map(|(start, end)| Stretch {
            lane: "main",
            start: at(start),
            end: Some(at(end)),
        });
        let timeline = Timeline::new(&stretches);
        let marks = timeline.lanes["main"].marks.iter().map(|it| (it.left, it.width, it.row));
        assert_eq!(marks.collect::<Vec<_>>(), [(0.0, 25.0, 0), (5.0, 20.0, 1), (75.0, 25.0, 0)]);
        assert!(timeline.shortened);
    }
}
