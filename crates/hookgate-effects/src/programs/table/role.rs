//! The roles that a row gives to a program's operands and to the values of its options.

/// What a program does with one argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// Nothing that a rule speaks of.
    Text,
    /// It is read if it names a file.
    Guess,
    Read,
    /// It is read as settings or a key, and not shown.
    Load,
    ReadTree,
    /// Request data, in which `@file` is read.
    Data,
    Write,
    /// It is written with the program's output.
    Save,
    /// It is read and written.
    Edit,
    EditTree,
    /// What it holds is destroyed.
    Wipe,
    /// Files are written into it.
    Into,
    Mkdir,
    Delete,
    DeleteTree,
    /// The program works in this directory.
    Dir,
    Url,
    /// Shell code.
    Script,
    /// Text that is typed into a terminal.
    Keys,
    /// The URL of a service, in place of the usual one.
    Endpoint,
    /// Code in the program's own language.
    Code,
    CodeFile,
    /// Statements for a database.
    Query,
    /// The name or URL of a database.
    Database,
    /// A file that is a database.
    DatabaseFile,
    /// The host, port or socket of a database's server.
    Server,
    /// The method of an HTTP request.
    Method,
    /// Request data that names no file.
    Body,
    /// With all that follows, a command for a container or another machine.
    Remote,
    /// With all that follows, a program and its arguments.
    Command,
    /// With all that follows, shell code.
    Words,
    /// With all that follows, left to the handler.
    Program,
    /// A subcommand, which has a row of its own.
    Sub,
}

/// How the table spells each.
pub(super) const ROLES: &[(&str, Role)] = &[
    ("text", Role::Text),
    ("guess", Role::Guess),
    ("read", Role::Read),
    ("load", Role::Load),
    ("edit-tree", Role::EditTree),
    ("wipe", Role::Wipe),
    ("query", Role::Query),
    ("database", Role::Database),
    ("database-file", Role::DatabaseFile),
    ("server", Role::Server),
    ("method", Role::Method),
    ("body", Role::Body),
    ("remote", Role::Remote),
    ("read-tree", Role::ReadTree),
    ("data", Role::Data),
    ("write", Role::Write),
    ("save", Role::Save),
    ("edit", Role::Edit),
    ("into", Role::Into),
    ("mkdir", Role::Mkdir),
    ("delete", Role::Delete),
    ("delete-tree", Role::DeleteTree),
    ("dir", Role::Dir),
    ("url", Role::Url),
    ("script", Role::Script),
    ("keys", Role::Keys),
    ("endpoint", Role::Endpoint),
    ("code", Role::Code),
    ("code-file", Role::CodeFile),
    ("command", Role::Command),
    ("words", Role::Words),
    ("program", Role::Program),
    ("sub", Role::Sub),
];

impl Role {
    /// Whether no option of this program can follow.
    pub(crate) fn takes_the_rest(self) -> bool {
        matches!(self, Self::Command | Self::Remote | Self::Words | Self::Program | Self::Sub)
    }
}
