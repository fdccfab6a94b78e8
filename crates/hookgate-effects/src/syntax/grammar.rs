//! Lists, pipelines and compound commands.

use std::rc::Rc;

use super::cursor::{Parsed, Parser, ends_word};
use super::{Arm, Command, CommandKind, List, Part, Pipeline, Statement, Word, name_length};

/// The keywords that end the list before them.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
const OPENERS: [&str; 8] = ["{", "if", "while", "until", "for", "select", "case", "[["];

impl Parser<'_> {
    pub(super) fn script(&mut self, list: &mut List) -> Parsed<()> {
        self.statements(list)?;
        if self.peek().is_some() { Err(self.unexpected()) } else { Ok(()) }
    }

    pub(super) fn list(&mut self) -> Parsed<List> {
        let mut list = List::new();
        self.nested(|parser| parser.statements(&mut list))?;
        Ok(list)
    }

    fn list_until(&mut self, keyword: &str) -> Parsed<List> {
        let list = self.list()?;
        self.expect_keyword(keyword)?;
        Ok(list)
    }

    fn statements(&mut self, list: &mut List) -> Parsed<()> {
        loop {
            self.skip_lines()?;
            let closes = CLOSERS.iter().any(|keyword| self.at_keyword(keyword));
            if closes || matches!(self.peek(), None | Some(')')) || self.at_arm_end() {
                return Ok(());
            }
            let mut statement = self.statement()?;
            statement.background = self.eat("&");
            let separated = statement.background || (!self.at_arm_end() && self.eat(";"));
            list.push(statement);
            if !separated && self.peek() != Some('\n') {
                return Ok(());
            }
        }
    }

    fn at_arm_end(&self) -> bool {
        self.at(";;") || self.at(";&")
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let (first, mut rest) = (self.pipeline()?, Vec::new());
        loop {
            let on_success = self.eat("&&");
            if !on_success && !self.eat("||") {
                return Ok(Statement { first, rest, background: false });
            }
            self.skip_lines()?;
            rest.push((on_success, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let mut negated = false;
        loop {
            if self.eat_keyword("!") {
                negated = !negated;
            } else if self.eat_keyword("time") {
                self.eat_keyword("-p");
                self.eat_keyword("--");
            } else {
                break;
            }
        }
        let mut commands = vec![self.command()?];
        while !self.at("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines()?;
            commands.push(self.command()?);
        }
        Ok(Pipeline { negated, commands })
    }

    fn command(&mut self) -> Parsed<Command> {
        self.count(1)?;
        if self.eat_keyword("coproc") {
            self.skip_blanks();
            let unnamed = self.rest;
            self.take(name_length(self.rest));
            self.skip_blanks();
            if !self.at_compound() {
                self.rest = unnamed;
            }
        }
        if self.eat_keyword("function") {
            self.skip_blanks();
            let name = self.word()?;
            return self.function(&name);
        }
        if !self.at_compound() {
            return self.simple_command();
        }
        let mut command = Command { kind: self.compound()?, redirects: Vec::new() };
        while let Some(redirect) = self.redirect()? {
            command.redirects.push(redirect);
        }
        Ok(command)
    }

    fn at_compound(&self) -> bool {
        self.at("(") || OPENERS.iter().any(|keyword| self.at_keyword(keyword))
    }

    fn simple_command(&mut self) -> Parsed<Command> {
        let (mut words, mut redirects) = (Vec::new(), Vec::new());
        if CLOSERS.iter().any(|keyword| self.at_keyword(keyword)) {
            return Err(self.unexpected());
        }
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if self.at_word() {
                words.push(self.word()?);
            } else if let ([name], true) = (&words[..], self.at("(")) {
                return self.function(name);
            } else if words.is_empty() && redirects.is_empty() {
                return Err(self.unexpected());
            } else {
                return Ok(Command { kind: CommandKind::Simple(words), redirects });
            }
        }
    }

    fn function(&mut self, name: &Word) -> Parsed<Command> {
        let [Part::Bare(name)] = &name[..] else { return Err(self.unexpected()) };
        self.skip_blanks();
        let before = self.rest;
        let opened = self.eat("(");
        self.skip_blanks();
        if !(opened && self.eat(")")) {
            self.rest = before;
        }
        self.skip_lines()?;
        if !self.at_compound() {
            return Err(self.missing("{"));
        }
        let kind = CommandKind::Function(name.clone(), Rc::new(self.command()?));
        Ok(Command { kind, redirects: Vec::new() })
    }

    fn compound(&mut self) -> Parsed<CommandKind> {
        if self.eat_arithmetic_start()? {
            Ok(CommandKind::Test(vec![self.arithmetic("))")?]))
        } else if self.eat("(") {
            let list = self.list()?;
            self.expect(")").map(|()| CommandKind::Subshell(list))
        } else if self.eat_keyword("{") {
            self.list_until("}").map(CommandKind::Group)
        } else if self.eat_keyword("if") {
            self.conditional()
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            Ok(CommandKind::Loop(self.list_until("do")?, self.list_until("done")?))
        } else if self.eat_keyword("for") || self.eat_keyword("select") {
            self.for_loop()
        } else if self.eat_keyword("case") {
            self.case()
        } else {
            self.expect_keyword("[[")?;
            self.test()
        }
    }

    fn conditional(&mut self) -> Parsed<CommandKind> {
        let mut branches = vec![(self.list_until("then")?, self.list()?)];
        while self.eat_keyword("elif") {
            branches.push((self.list_until("then")?, self.list()?));
        }
        let otherwise = if self.eat_keyword("else") { self.list()? } else { List::new() };
        self.expect_keyword("fi").map(|()| CommandKind::If(branches, otherwise))
    }

    fn for_loop(&mut self) -> Parsed<CommandKind> {
        self.skip_blanks();
        if self.eat("((") {
            let header = CommandKind::Test(vec![self.arithmetic("))")?]);
            let commands = vec![Command { kind: header, redirects: Vec::new() }];
            let first = Pipeline { negated: false, commands };
            let condition = vec![Statement { first, rest: Vec::new(), background: false }];
            return Ok(CommandKind::Loop(condition, self.loop_body()?));
        }
        let name = self.take(name_length(self.rest)).to_owned();
        self.skip_lines()?;
        let words = if self.eat_keyword("in") { Some(self.words()?) } else { None };
        Ok(CommandKind::For(name, words, self.loop_body()?))
    }

    fn loop_body(&mut self) -> Parsed<List> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        if self.eat_keyword("{") {
            return self.list_until("}");
        }
        self.expect_keyword("do")?;
        self.list_until("done")
    }

    fn case(&mut self) -> Parsed<CommandKind> {
        self.skip_blanks();
        let (subject, mut arms) = (self.word()?, Vec::new());
        self.skip_lines()?;
        self.expect_keyword("in")?;
        loop {
            self.skip_lines()?;
            if self.eat_keyword("esac") {
                return Ok(CommandKind::Case(subject, arms));
            }
            self.eat("(");
            let mut patterns = self.words()?;
            while self.eat("|") {
                patterns.extend(self.words()?);
            }
            self.expect(")")?;
            let body = self.list()?;
            let falls_through = self.eat(";;&") || self.eat(";&");
            if !falls_through && !self.eat(";;") && !self.at_keyword("esac") {
                return Err(self.missing("esac"));
            }
            arms.push(Arm { patterns, body, falls_through });
        }
    }

    /// The words of `[[ ]]`, whose operators are of no interest.
    fn test(&mut self) -> Parsed<CommandKind> {
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_keyword("]]") {
                return Ok(CommandKind::Test(words));
            } else if self.eat_keyword("=~") {
                self.skip_blanks();
                words.push(self.regex_word()?);
            } else if self.at_word() {
                words.push(self.word()?);
            } else if self.peek() == Some(';') || self.bump().is_none() {
                return Err(self.missing("]]"));
            }
        }
    }

    /// The words up to the next operator or the end of the line.
    pub(super) fn words(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        while self.at_word() {
            words.push(self.word()?);
        }
        Ok(words)
    }

    pub(super) fn at_word(&mut self) -> bool {
        self.skip_blanks();
        self.peek().is_some_and(|c| !ends_word(c)) || self.at("<(") || self.at(">(")
    }
}
