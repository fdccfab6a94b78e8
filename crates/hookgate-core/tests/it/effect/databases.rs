//! What the rules say of SQL, beside what a real database makes of it.

use super::{Checkout, speaks};

const SET_UP: &str = "create table users (id, name); insert into users values (1, 'a'), (2, 'b');";

const SCRIPTS: [&str; 22] = [
    "drop table users",
    "DROP TABLE IF EXISTS \"users\"",
    "delete from users",
    "delete from users where 1 = 1",
    "delete from users where id = 1",
    "/* where id = 1 */ delete from users -- where id = 1",
    "update users set name = 'where'",
    "update users set name = (select 'c' where 1)",
    "update users set name = 'c' where id = 2",
    "with one as (select 1 where 1) delete from users",
    "alter table users drop name",
    "alter table users add column age",
    "begin; delete from users; rollback",
    "begin; delete from users; commit",
    "begin; rollback; delete from users",
    "create table copy as select * from users; drop table copy",
    "create table if not exists users (id); drop table users",
    "create trigger t after insert on users begin select 1; delete from users; end",
    "create trigger t after insert on users begin select 1; end; delete from users",
    "select 'a; drop table users'",
    "insert into users values (3, 'it''s; delete from users')",
    "explain delete from users",
];

/// A command that hands `script` to the database, with nothing but Python.
fn command(script: &str) -> String {
    format!(
        "python3 - <<'END'\nimport sqlite3\nsqlite3.connect('app.db').executescript({script:?})\nEND"
    )
}

#[test]
fn inline_sql_is_asked_about_exactly_when_it_would_wipe_a_table() {
    let checkout = Checkout::new(&[]);
    let policy = checkout.policy("");
    let list = "python3 -c \"import sqlite3\nfor row in sqlite3.connect('app.db').execute('select * from users'): print(row)\"";
    for script in SCRIPTS {
        checkout.sh(&format!("rm -f app.db; {}", command(SET_UP)));
        let is_asked_about = speaks(&checkout.bash(&policy, &command(script)), "database-drop");
        let rows = checkout.sh(&format!("{}\n{list}", command(script)));
        let is_wiped = !rows.contains("'a'") && !rows.contains("'b'");
        assert_eq!(is_asked_about, is_wiped, "{script}");
    }
}
