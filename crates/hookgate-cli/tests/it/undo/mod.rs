//! Undo, judged by the files after commands that really ran.

mod agent;
mod blame;
mod command;
mod databases;
mod harm;
mod history;
mod live;
mod lost_work;
mod own_work;
mod trail;
