//! Programs whose output later commands use as paths or code.

use crate::files::{Selection, Visibility, base_name, join};
use crate::gap::{NAME, UNKNOWN};
use crate::programs::table::Invocation;
use crate::syntax::unescape;
use crate::{Analysis, gap};

pub(crate) fn lines(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| [item.as_ref(), "\n"].concat()).collect()
}

/// `text`, which is all that the call shows of any file.
fn printed(analysis: &mut Analysis<'_>, call: &Invocation<'_>, text: String) -> String {
    analysis.exposure.conceal(call.since);
    analysis.exposure.carry(&text);
    text
}

pub(super) fn printf(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let text = formatted(analysis, call.args);
    printed(analysis, call, text)
}

pub(super) fn printenv(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.operands.is_empty() {
        return analysis.list_variables(&call.process);
    }
    let named =
        call.operands.iter().map(|name| call.process.variable(name).unwrap_or(UNKNOWN.into()));
    printed(analysis, call, lines(named))
}

pub(super) fn echo(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let is_option = |arg: &&String| {
        arg.len() > 1
            && arg.strip_prefix('-').is_some_and(|it| it.chars().all(|c| "neE".contains(c)))
    };
    let (options, words) = call.args.split_at(call.args.iter().take_while(is_option).count());
    let has = |letter| options.iter().any(|option| option.contains(letter));
    let text = words.join(" ") + if has('n') { "" } else { "\n" };
    printed(analysis, call, if has('e') { unescape(&text) } else { text })
}

/// What `printf` prints. Widths are left out.
pub(crate) fn formatted(analysis: &mut Analysis<'_>, args: &[String]) -> String {
    let args = args.strip_prefix(&["--".to_owned()]).unwrap_or(args);
    let Some((format, values)) = args.split_first() else { return String::new() };
    let (mut text, mut values) = (String::new(), values.iter());
    while analysis.budget.spend(format.len()) {
        let (mut rest, before) = (format.as_str(), values.len());
        while let Some((literal, directive)) = rest.split_once('%') {
            text += &unescape(literal);
            let mut letters = directive
                .trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #.".contains(c))
                .chars();
            let letter = letters.next();
            if letter == Some('%') {
                text.push('%');
            } else if let Some(value) = values.next() {
                match letter {
                    Some('b') => text += &unescape(value),
                    Some('s' | 'q') => text += value,
                    _ => text.push(NAME),
                }
            }
            rest = letters.as_str();
        }
        text += &unescape(rest);
        if values.len() == 0 || values.len() == before {
            break;
        }
    }
    // Lists of files are modelled a name a line, whatever separates them.
    text.replace('\0', "\n")
}

pub(super) fn basename(_: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let (paths, suffix) = match &call.operands[..] {
        [path, suffix] if !call.has_any(&["-a", "-s"]) => (std::slice::from_ref(path), *suffix),
        paths => (paths, call.value("-s").unwrap_or_default()),
    };
    // Whatever the path was, its last name holds no slash.
    let names = paths.iter().map(|path| base_name(path).replace(gap::is_gap, gap::NAME_TEXT));
    lines(names.map(|name| name.strip_suffix(suffix).unwrap_or(&name).to_owned()))
}

pub(super) fn dirname(_: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    lines(call.operands.iter().map(|path| match path.trim_end_matches('/').rsplit_once('/') {
        _ if path.ends_with(gap::is_open) || gap::without_selections(path) != *path => {
            gap::without_selections(path)
        }
        Some(("", _)) => "/".into(),
        Some((directory, _)) => directory.into(),
        None => ".".into(),
    }))
}

pub(super) fn realpath(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let paths = call.operands.iter().map(|path| join(call.cwd(), path));
    lines(
        paths.map(
            |path| if path.starts_with('/') { analysis.disk.resolver.real(&path) } else { path },
        ),
    )
}

pub(super) fn which(_: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    lines(call.operands.iter().take(1).map(|name| join("/usr/bin", name)))
}

pub(super) fn mktemp(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let template = call.operands.first();
    let named = call.value("-p").or(call.value("--tmpdir")).filter(|it| !it.is_empty());
    let in_temp = template.is_none() || call.has_any(&["-t", "--tmpdir"]);
    let temp = call.process.variable("TMPDIR").filter(|_| in_temp);
    let directory = named.map(str::to_owned).or(temp).unwrap_or(".".into());
    let stem = template.map_or("tmp.", |template| template.trim_end_matches('X'));
    let path = join(&directory, &format!("{stem}{}{NAME}", analysis.disk.fresh_number()));
    let parent = path.rsplit_once('/').map_or(".", |(parent, _)| parent);
    let may_fail = template.is_some()
        && !gap::has_gap(parent)
        && !analysis.disk.is_directory(call.cwd(), &format!("{parent}/"));
    if may_fail {
        // It prints nothing then.
        return UNKNOWN.into();
    }
    if call.has("-d") {
        analysis.create_directory(call.cwd(), &path);
    } else {
        analysis.write(call.cwd(), &path, "");
    }
    path + "\n"
}

pub(super) fn ls(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has_any(&["-l", "-R"]) {
        return UNKNOWN.into();
    }
    let paths = if call.operands.is_empty() { &["."] } else { &call.operands[..] };
    lines(paths.iter().map(|path| {
        if call.has("-d") || !analysis.disk.is_directory(call.cwd(), path) {
            return (*path).to_owned();
        }
        let visibility =
            Visibility { skips_hidden: !call.has_any(&["-a", "-A"]), ..Visibility::default() };
        analysis.select("", Selection { max_depth: Some(1), visibility, ..Selection::default() })
    }))
}
