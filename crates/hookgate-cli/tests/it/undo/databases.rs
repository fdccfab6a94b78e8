//! An SQLite database comes back sound, with its journals, or not at all.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use super::agent::{Agent, SCRIPT, assert_says};

const FILL: &str = "create table t(a); with recursive n(i) as (select 1 union all select i + 1 from n \
    where i < 4000) insert into t select randomblob(500) from n";
const CHECK: &str = "print(*db.execute('pragma integrity_check').fetchone(), *db.execute('select count(*) from t').fetchone())";

/// Unless `code` closes the database, it ends as a killed server does.
fn python(code: &str) -> String {
    format!(
        "import os, sqlite3, sys, time\ndb = sqlite3.connect('app.db', isolation_level=None)\n{code}\nsys.stdout.flush(); os._exit(0)"
    )
}

fn sql(agent: &Agent, code: &str) -> String {
    agent.shell(&format!("python3 <<'END'\n{}\nEND", python(code)))
}

/// A program that keeps the database open and runs `step` again and again.
struct Writer(Child);

impl Writer {
    fn start(agent: &Agent, step: &str) -> Self {
        let code =
            python(&format!("{step}\nprint(flush=True)\nwhile True:\n {step}\n time.sleep(0.01)"));
        let mut child =
            agent.command("python3").args(["-c", &code]).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        Self(child)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn a_database_that_is_copied_under_a_writer_is_sound() {
    for mode in ["delete", "wal", "persist"] {
        let agent = Agent::new();
        let pragmas =
            format!("db.executescript('pragma journal_mode={mode}; pragma wal_autocheckpoint=50')");
        sql(
            &agent,
            &format!(
                "{pragmas}; db.executescript('{FILL}'); db.execute('create index i on t(a)'); db.close()"
            ),
        );
        for _ in 0..2 {
            let writer = Writer::start(
                &agent,
                &format!(
                    "{pragmas}; db.execute('update t set a = randomblob(500) where rowid % 97 = abs(random()) % 97')"
                ),
            );
            let id = agent.next_id();
            agent.begin(&id, SCRIPT);
            drop(writer);
            agent.shell("rm app.db*");
            assert_says(&agent.end(&id, SCRIPT), "deleted app.db.");
            agent.undo(&[&id]);
            assert_eq!(sql(&agent, CHECK), "ok 4000\n", "{mode}");
        }
    }
}

#[test]
fn a_committed_database_and_its_ignored_journal_come_back_as_one_once_it_is_closed() {
    let agent = Agent::after(
        "echo 'app.db-*' >> .git/info/exclude; echo plan > travel; echo day > travel-journal",
    );
    sql(&agent, "db.executescript('pragma journal_mode=wal; create table t(a)'); db.close()");
    agent.shell("git add app.db; git commit -qm database");
    sql(&agent, "db.execute('insert into t values (1)')");
    let change = python("db.execute('insert into t values (2)'); db.close()");
    let played = agent.script(&format!("rm travel; python3 <<'END'\n{change}\nEND"));

    let reader = Writer::start(&agent, "db.execute('select * from t').fetchall()");
    assert_says(&agent.try_undo(&[&played.id]).1, "has this database open");
    drop(reader);
    agent.undo(&[&played.id]);
    assert_eq!(sql(&agent, CHECK), "ok 1\n");
    assert_eq!(agent.shell("cat travel travel-journal"), "plan\nday\n");
}

#[test]
fn a_new_row_costs_a_few_chunks() {
    let agent = Agent::new();
    sql(&agent, &format!("db.executescript('{FILL}')"));
    agent.script("true");
    let before = agent.stored_bytes();
    agent.script(&format!(
        "python3 <<'END'\n{}\nEND",
        python("db.execute('insert into t values (1)')")
    ));
    let added = agent.stored_bytes() - before;
    assert!(before > 2_000_000 && added < 400_000, "{before} {added}");
}
