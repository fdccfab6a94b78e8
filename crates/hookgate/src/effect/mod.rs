//! What a tool call would read, write, delete, run and fetch.
