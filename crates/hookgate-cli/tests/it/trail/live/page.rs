//! `hookgate export`: the page, as headless Chromium shows it.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::session::succeeds;
use crate::trail::fixture::{TrailFixture, attempt, bash, column, in_session, ran_as};

/// What the JavaScript `expression` gives on the page, in which `all` is `querySelectorAll`.
fn inspect(scene: &TrailFixture, flags: &[&str], expression: &str) -> Value {
    inspect_at(scene, 1200, flags, expression)
}

fn inspect_at(scene: &TrailFixture, width: u32, flags: &[&str], expression: &str) -> Value {
    scene.text("export --all --output page.html");
    // The page allows no script but its own, so a frame around it does the looking.
    let probe = format!(
        "<iframe src=page.html width={width} height=9000></iframe><script>onload = () => {{
           const all = query => [...frames[0].document.querySelectorAll(query)];
           const found = encodeURIComponent(JSON.stringify({expression}));
           document.documentElement.textContent = `FOUND ${{found}} END`;
         }}</script>"
    );
    let mut browser = scene.0.command(std::env::var("CHROMIUM").unwrap_or("chromium".into()));
    browser.args(["--headless", "--allow-file-access-from-files", "--dump-dom"]);
    // As root, Chromium does not start with its sandbox.
    browser.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    browser.args(["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-dev-shm-usage"]).args(flags);
    let dump = succeeds(browser.arg(scene.0.write("probe.html", probe).unwrap())).stdout;
    let dump = String::from_utf8(dump).unwrap();
    let found = dump.split_once("FOUND ").and_then(|it| it.1.split_once(" END")).expect(&dump).0;
    serde_json::from_str(&percent_encoding::percent_decode_str(found).decode_utf8_lossy()).unwrap()
}

#[test]
fn filters_show_just_their_calls_and_each_agent_has_a_lane_that_leads_to_them() {
    let scene = TrailFixture::recorded();
    let found = inspect(&scene, &[], "(() => {
        const shown = () => all('details.call').filter(it => it.checkVisibility()).length;
        const choose = name => (all('label').find(it => it.textContent.startsWith(name)).click(), shown());
        const counts = [shown(), choose('not executed'), choose('Read'), (all('form')[0].reset(), choose('general-purpose'))];
        all('form')[0].reset();
        all('form')[0].dispatchEvent(new Event('input'));
        const within = mark => {
            const [own, lane] = [mark, mark.parentNode].map(it => it.getBoundingClientRect());
            return own.width > 0 && own.left >= lane.left - 1 && own.right <= lane.right + 1 && own.bottom <= lane.bottom;
        };
        const marks = all('.lane .call').filter(it => within(it) && all('details' + it.hash).length == 1);
        return {counts, marks: marks.length, lanes: all('.lane').length};
    })()");
    let calls = scene.json("log --all");
    let agent = calls.iter().find_map(|call| call["agent_id"].as_str()).unwrap();
    let filters = [
        "",
        "--outcome not_executed",
        "--outcome not_executed --tool Read",
        &format!("--agent {agent}"),
    ];
    let counts = filters.map(|filter| scene.json(&format!("log --all {filter}")).len());
    let lanes = calls.iter().map(|call| (&call["session_id"], &call["agent_id"]));
    let lanes = lanes.collect::<std::collections::HashSet<_>>().len();
    assert_eq!(found, json!({"counts": counts, "marks": calls.len(), "lanes": lanes}));

    let page = scene.text("export --all");
    let ids = column(&calls, "tool_use_id");
    assert!(ids.as_array().unwrap().iter().all(|id| page.contains(id.as_str().unwrap())));
    assert_eq!(scene.0.path("page.html").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn markup_in_a_call_stays_text_and_the_page_loads_nothing() {
    let found = inspect(
        &TrailFixture::hostile(),
        &[],
        "({
        foreign: all('script ~ script, main script, img, link, [src], a:not([href^=\"#\"])').length,
        styles: all('style').length,
        subject: all('summary code')[0].textContent,
        reason: all('.story p').some(it => it.textContent.includes('<img src=x>')),
    })",
    );
    assert_eq!(
        (&found["foreign"], &found["styles"], &found["reason"]),
        (&json!(0), &json!(1), &json!(true))
    );
    assert!(
        found["subject"].as_str().unwrap().starts_with("</style></code>\"><img src=x><script>")
    );
}

#[test]
fn a_search_counts_its_matches_and_a_linked_call_is_shown_despite_it() {
    let scene = TrailFixture::recorded();
    let found = inspect(&scene, &[], "(() => {
        const shown = () => all('details.call').filter(it => it.checkVisibility()).length;
        const [box] = all('[type=search]');
        const type = text => (box.value = text, box.dispatchEvent(new Event('input', {bubbles: true})), shown());
        const [link] = all('.call summary a');
        link.focus();
        const focused = link.ownerDocument.activeElement == link;
        const counts = [type('ECHO BUILD'), type('no such words')];
        frames[0].location.hash = link.hash;
        frames[0].dispatchEvent(new Event('hashchange'));
        return [counts, all('output')[0].value, focused, shown(), link.closest('details').open];
    })()");
    let matches = scene.json("log --all --grep 'echo build'").len();
    assert_eq!(found, json!([[matches, 0], "Nothing matches.", true, 1, true]));
}

#[test]
fn on_a_narrow_screen_refusals_stand_out_among_many_calls_and_no_name_is_cut() {
    let scene = TrailFixture::new();
    let call = |number: usize| {
        bash(&number.to_string(), if number % 150 == 75 { "cat .env" } else { "ls" })
    };
    scene.record((0..1500).map(call));
    scene.record([attempt("long", &format!("mcp__{}__tool", "server".repeat(12)), json!({}))]);
    let found = inspect_at(&scene, 320, &[], "({
        onTop: all('.lane .bad').filter(mark => {
            const box = mark.getBoundingClientRect();
            return mark.ownerDocument.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2).matches('.bad');
        }).length,
        outside: all('summary > *, label').filter(it => it.getBoundingClientRect().right > 320).length,
    })");
    assert_eq!(found, json!({"onTop": 10, "outside": 0}));
}

#[test]
fn the_page_follows_the_readers_choice_of_light_or_dark() {
    let scene = TrailFixture::recorded();
    let red = "['backgroundColor', 'color'].map(it => +getComputedStyle(all('body')[0])[it].match(/\\d+/)[0])";
    let [dark, light] = [0, 1].map(|scheme| {
        let found =
            inspect(&scene, &[&format!("--blink-settings=preferredColorScheme={scheme}")], red);
        found[0].as_i64().unwrap() - found[1].as_i64().unwrap()
    });
    assert!(dark < -150 && light > 150, "{dark} {light}");
}

#[test]
fn more_than_a_page_holds_is_refused_and_an_earlier_page_is_kept() {
    let scene = TrailFixture::new();
    scene.record([json!({"hook_event_name": "Stop", "session_id": "one"})]);
    let event = std::fs::read_to_string(scene.file()).unwrap().lines().last().unwrap().to_owned();
    std::fs::write(scene.file(), (event + "\n").repeat(25_001)).unwrap();
    let earlier = scene.0.write("page.html", "earlier").unwrap();
    let (code, text) = scene.outcome("export --output page.html");
    assert!(code == 2 && text.contains("at most 25000") && text.contains("--since"), "{text}");
    assert_eq!(std::fs::read_to_string(earlier).unwrap(), "earlier");
}

#[test]
fn the_page_warns_of_all_that_verify_does() {
    let scene = TrailFixture::new();
    scene.record(ran_as("fine", "ls", "ls").into_iter().chain(ran_as("changed", "ls", "rm a")));
    // A whole session that ran with no hooks has left only its transcript.
    let root = scene.0.root();
    let call =
        json!({"type": "tool_use", "id": "unseen", "name": "Bash", "input": {"command": "ls"}});
    let result = json!({"type": "tool_result", "tool_use_id": "unseen", "content": ""});
    let lines = [("assistant", call), ("user", result)].map(|(role, block)| {
        let (message, now) = (json!({"role": role, "content": [block]}), jiff::Timestamp::now());
        json!({"type": role, "sessionId": "bare", "cwd": root, "timestamp": now.to_string(), "message": message, "toolUseResult": {"stdout": ""}}).to_string() + "\n"
    });
    let directory = root.to_str().unwrap().replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    let transcript =
        scene.0.places().claude_config().join("projects").join(directory).join("bare.jsonl");
    scene.0.write(transcript, lines.concat()).unwrap();

    let (code, report) = scene.outcome("verify --all --json");
    let report: Value = serde_json::from_str(&report).unwrap();
    let mut warnings =
        column(report["findings"].as_array().unwrap(), "message").as_array().unwrap().clone();
    assert_eq!((code, warnings.len()), (1, 2), "{report}");
    warnings.extend(report["unchecked"].as_array().unwrap().iter().cloned());
    let shown = inspect(&scene, &[], "all('header')[0].innerText");
    let shown = shown.as_str().unwrap();
    assert!(warnings.iter().all(|warning| shown.contains(warning.as_str().unwrap())), "{shown}");
    assert!(!shown.contains("every chain intact"));
}

#[test]
fn a_wait_is_drawn_apart_from_the_run() {
    let scene = TrailFixture::new();
    for (id, wait, run) in [("approved", 1200, 1), ("slow", 0, 400)] {
        let [before, mut after] = ran_as(id, "ls", "ls");
        after["duration_ms"] = run.into();
        scene.record([before]);
        std::thread::sleep(std::time::Duration::from_millis(wait + run));
        scene.record([after]);
    }
    let found = inspect(&scene, &[], "({
        widths: all('.lane .call').map(it => it.getBoundingClientRect().width),
        shares: all('.call .took').map(it => parseFloat(it.style.getPropertyValue('--share'))),
        waited: all('.call .took')[0].textContent.includes('waited') && all('.lane .wait').length > 0,
    })");
    assert!(
        found["widths"][0].as_f64().unwrap() * 10.0 < found["widths"][1].as_f64().unwrap(),
        "{found}"
    );
    assert!(
        found["shares"][0].as_f64().unwrap() < 1.0
            && found["shares"][1] == 100
            && found["waited"] == true,
        "{found}"
    );
}

#[test]
fn a_search_takes_words_in_any_order_and_leaves_no_empty_session_or_stale_link_behind() {
    let scene = TrailFixture::new();
    for number in 0..20 {
        let mut event = in_session(&format!("s{number}"), bash(&format!("c{number}"), "ls"));
        (event["agent_id"], event["agent_type"]) =
            (format!("a{number}").into(), format!("kind{number}").into());
        scene.record([event]);
    }
    let long = format!("echo {}", "word ".repeat(20_000));
    scene.record([
        bash("push", "git push --force"),
        bash("read", "cat ~/.ssh/id_rsa"),
        bash("long", &long),
    ]);
    let found = inspect(&scene, &[], "(() => {
        const shown = query => all(query).filter(it => it.checkVisibility()).length;
        const [box] = all('[type=search]');
        const type = text => (box.value = text, box.dispatchEvent(new Event('input', {bubbles: true})), shown('details.call'));
        const go = hash => (frames[0].location.hash = hash, frames[0].dispatchEvent(new Event('hashchange')));
        const link = all('.call summary a').find(it => it.hash.startsWith('#read'));
        const row = link.closest('details');
        go(link.hash);
        row.open = false;
        link.click();
        const found = {reopened: row.open, chips: shown('[aria-label=Agent] label')};
        found.matches = [type('force push'), shown('section'), type('REFUSED id_rsa')];
        found.cut = all('#unsearched')[0].textContent.startsWith('1 more');
        found.flagged = all('label').some(it => it.textContent.includes('flagged'));
        found.totals = all('.totals')[0].textContent.includes('not executed');
        go('#no-such-call');
        return {...found, absent: shown('#absent')};
    })()");
    let expected = json!({
        "reopened": true, "chips": 8, "matches": [1, 1, 1], "cut": true, "flagged": false, "totals": false, "absent": 1,
    });
    assert_eq!(found, expected);
}

#[test]
fn a_row_says_what_its_call_changed_and_names_the_damage() {
    let scene = TrailFixture::new();
    let notes = scene.0.write("notes.md", "A year's work").unwrap();
    let [before, after] = ran_as("tidy", "make clean", "make clean").map(|mut event| {
        event["cwd"] = json!(scene.0.root());
        event
    });
    scene.record([before]);
    std::fs::remove_file(notes).unwrap();
    scene.record([after]);
    let row = inspect(&scene, &[], "all('.call summary')[0].innerText");
    let row = row.as_str().unwrap();
    assert!(row.contains("changed 1 file") && row.contains("damage: deleted notes.md"), "{row}");
}
