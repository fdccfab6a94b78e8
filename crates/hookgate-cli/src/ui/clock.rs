//! Times and durations as people write and read them.

use std::time::Duration;

use hookgate_core::trail::{Call, Entry};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime, civil};

/// The start of a day, the time so long ago, or a date and time. Without an offset it is local.
pub(crate) fn parse(text: &str) -> Result<Timestamp, String> {
    let (text, now) = (text.trim(), local(Timestamp::now()));
    let time = if text.eq_ignore_ascii_case("today") {
        now.start_of_day()
    } else if text.eq_ignore_ascii_case("yesterday") {
        now.yesterday().and_then(|day| day.start_of_day())
    } else if let Ok(span) = text.parse::<Span>() {
        now.checked_sub(span.abs())
    } else if let Ok(time) = text.parse() {
        return Ok(time);
    } else {
        text.parse::<civil::DateTime>().and_then(|time| time.to_zoned_datetime(TimeZone::system()))
    };
    let forms = "write `2h`, `3 days`, `today`, `2026-03-01`, `2026-03-01 14:30` or RFC 3339";
    time.map(|time| time.timestamp()).map_err(|_| forms.into())
}

fn local(time: Timestamp) -> ZonedDateTime {
    time.to_zoned_datetime(TimeZone::system())
}

/// The local date and time, with the zone.
pub(crate) fn full(time: Timestamp) -> String {
    local(time).strftime("%F %T %Z").to_string()
}

pub(crate) fn date(time: Timestamp) -> civil::Date {
    local(time).date()
}

/// The local time of day.
pub(crate) fn of_day(time: Timestamp) -> String {
    local(time).strftime("%T").to_string()
}

/// The time from `start` to `end`, or zero if the clock went back.
pub(crate) fn between(start: Timestamp, end: Timestamp) -> Duration {
    end.duration_since(start).try_into().unwrap_or_default()
}

/// The latest time at which anything is known to have happened to `entry`.
pub(crate) fn end(entry: &Entry) -> Timestamp {
    let answered = entry
        .hooks()
        .iter()
        .filter_map(|hook| hook.time.checked_add(Duration::from_micros(hook.elapsed_us?)).ok());
    let ended = if let Entry::Call(call) = entry { call.ended } else { None };
    answered.chain(ended).fold(entry.time(), Timestamp::max)
}

/// How long `call` ran by Claude Code's measure or, failing that, until its outcome was learnt.
pub(crate) fn took(call: &Call) -> Option<Duration> {
    let waited = call.ended.filter(|_| call.outcome.ran()).map(|end| between(call.time, end));
    call.duration_ms.map(Duration::from_millis).or(waited)
}

/// A duration to two or three figures.
pub(crate) fn brief(duration: Duration) -> String {
    let seconds = duration.as_secs();
    match duration.as_micros() {
        ..10_000 => format!("{:.1} ms", duration.as_secs_f64() * 1000.0),
        10_000..1_000_000 => format!("{} ms", duration.as_millis()),
        _ if seconds < 60 => format!("{:.1} s", duration.as_secs_f64()),
        _ if seconds < 3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}
