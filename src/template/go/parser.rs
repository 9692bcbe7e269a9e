//! From source to [`Unit`]: the control structures. Pipelines are in [`super::expression`].

use foldhash::HashMap;

use super::scanner::Scanner;
use super::syntax::{Choice, Command, Invocation, Loop, Node, Operand, Tree, Unit, Variable};
use crate::template::budget::{self, MAX_OUTPUT};
use crate::template::error::{Error, Origin, Result};
use crate::template::unicode;
use crate::template::value::Str;

/// How deeply blocks and parentheses may nest. It bounds the recursion of everything that walks a tree.
const MAX_NESTING: usize = 1000;

pub fn parse(origin: Origin) -> Result<Unit> {
    let mut parser = Parser {
        scanner: Scanner::new(origin),
        scope: Scope::new(),
        definitions: HashMap::default(),
        commands: Vec::new(),
        operands: Vec::new(),
        nesting: 0,
        weight: 0,
    };
    if origin.text.len() > MAX_OUTPUT {
        return Err(origin.locate(Error::limit("the template is longer than the limit of a render's output"), 0));
    }
    let (nodes, end) = parser.nodes()?;
    match end {
        End::OfSource => {}
        End::Keyword(at) => return Err(parser.scanner.error(at, "unexpected {{end}}")),
        End::Else(at) => return Err(parser.scanner.error(at, "unexpected {{else}}")),
    }
    let main = parser.tree(nodes, parser.scope.slots);
    // String constants and the names of definitions are copied out of the text.
    let weight = parser.weight + origin.text.len() / 2 + parser.definitions.len() * 2 * size_of::<(Str, Tree)>();
    Ok(Unit { main, definitions: parser.definitions.into_iter().collect(), weight })
}

pub struct Parser<'a> {
    pub scanner: Scanner<'a>,
    pub scope: Scope<'a>,
    definitions: HashMap<Str, Tree>,
    /// The commands and operands of the pipelines that are being read, so that each list is allocated once.
    pub commands: Vec<Command>,
    pub operands: Vec<Operand>,
    nesting: usize,
    weight: usize,
}

/// What the parser knows inside one tree.
pub struct Scope<'a> {
    /// Without their `$`, innermost last.
    variables: Vec<(&'a [u8], Variable)>,
    slots: u32,
    loops: usize,
}

impl<'a> Scope<'a> {
    fn new() -> Self {
        Scope { variables: vec![(b"", Variable::Slot(0))], slots: 1, loops: 0 }
    }

    /// Lets the name pass the parser without giving it a value.
    pub fn mention(&mut self, name: &'a [u8]) {
        if self.resolve(name).is_none() {
            self.variables.push((name, Variable::Undeclared));
        }
    }

    pub fn declare(&mut self, name: &'a [u8]) -> Variable {
        let variable = Variable::Slot(self.slots);
        self.slots += 1;
        self.variables.push((name, variable));
        variable
    }

    pub fn resolve(&self, name: &[u8]) -> Option<Variable> {
        self.variables.iter().rev().find(|(known, _)| *known == name).map(|(_, variable)| *variable)
    }

    /// Ends a block's variables at its `else`, where Go's parser still accepts their names.
    fn expire(&mut self, from: usize) {
        for (name, _) in self.variables.split_off(from) {
            self.mention(name);
        }
    }
}

/// What ended a list of nodes. After `Else` the scanner is still inside that action.
enum End {
    OfSource,
    Keyword(usize),
    Else(usize),
}

impl Parser<'_> {
    /// Counts one more part of the tree against the render's limits.
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        self.weight += bytes;
        budget::reserve(self.weight).map_err(|error| self.scanner.locate(error, self.scanner.position))
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting >= MAX_NESTING {
            let error = Error::limit(format!("blocks and parentheses nest deeper than the limit of {MAX_NESTING}"));
            return Err(self.scanner.locate(error, self.scanner.position));
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    fn tree(&self, nodes: Vec<Node>, slots: u32) -> Tree {
        let is_blank = nodes.iter().all(|node| match node {
            Node::Text(span) => unicode::chars(span.of(self.scanner.source())).all(char::is_whitespace),
            _ => false,
        });
        Tree { nodes, slots: slots as usize, is_blank }
    }

    fn nodes(&mut self) -> Result<(Vec<Node>, End)> {
        let mut nodes = Vec::new();
        loop {
            let (text, has_action) = self.scanner.text();
            if !text.is_empty() {
                nodes.push(Node::Text(text));
            }
            if !has_action {
                return Ok((nodes, End::OfSource));
            }
            self.grow(2 * size_of::<Node>())?;
            if self.scanner.comment()? {
                continue;
            }
            let keyword = self.scanner.keyword();
            let at = self.scanner.position - keyword.len();
            match keyword {
                b"end" => return self.scanner.close("end").map(|()| (nodes, End::Keyword(at))),
                b"else" => return Ok((nodes, End::Else(at))),
                b"define" if self.nesting == 0 => self.nested(|parser| parser.define(at))?,
                _ => nodes.push(self.action(keyword, at)?),
            }
        }
    }

    fn action(&mut self, keyword: &[u8], at: usize) -> Result<Node> {
        match keyword {
            b"if" => self.nested(|parser| parser.choice("if", at)),
            b"with" => self.nested(|parser| parser.choice("with", at)),
            b"range" => self.nested(|parser| parser.range(at)),
            b"block" => self.nested(|parser| parser.block(at)),
            b"template" => self.template(at),
            b"break" => self.jump("break", at).map(|()| Node::Break),
            b"continue" => self.jump("continue", at).map(|()| Node::Continue),
            b"define" => Err(self.scanner.error(at, "{{define}} inside another block")),
            _ => {
                self.scanner.position = at;
                self.closed_pipeline("command").map(Node::Action)
            }
        }
    }

    /// The nodes up to the `end` of the block that starts at `at`.
    fn last_part(&mut self, at: usize) -> Result<Vec<Node>> {
        match self.nodes()? {
            (nodes, End::Keyword(_)) => Ok(nodes),
            (_, End::Else(at)) => Err(self.scanner.error(at, "expected {{end}}; found {{else}}")),
            (_, End::OfSource) => Err(self.unclosed(at)),
        }
    }

    /// The nodes up to an `else` or the `end`, and whether it was an `else`.
    fn first_part(&mut self, at: usize) -> Result<(Vec<Node>, bool)> {
        let outer = self.scope.variables.len();
        match self.nodes()? {
            (nodes, End::Keyword(_)) => Ok((nodes, false)),
            (nodes, End::Else(_)) => {
                self.scope.expire(outer);
                Ok((nodes, true))
            }
            (_, End::OfSource) => Err(self.unclosed(at)),
        }
    }

    fn else_part(&mut self, at: usize) -> Result<Vec<Node>> {
        self.scanner.close("else")?;
        self.last_part(at)
    }

    fn unclosed(&self, at: usize) -> Error {
        self.scanner.error(at, "unexpected EOF: this block has no {{end}}")
    }

    fn choice(&mut self, keyword: &str, at: usize) -> Result<Node> {
        let outer = self.scope.variables.len();
        let mut arms = Vec::with_capacity(1);
        let otherwise = loop {
            let condition = self.closed_pipeline(keyword)?;
            let (body, has_else) = self.first_part(at)?;
            arms.push((condition, body));
            if !has_else {
                break Vec::new();
            }
            let after_else = self.scanner.position;
            if self.scanner.keyword() != keyword.as_bytes() {
                self.scanner.position = after_else;
                break self.else_part(at)?;
            }
        };
        self.scope.variables.truncate(outer);
        Ok(Node::Choice(Box::new(Choice { sets_dot: keyword == "with", arms, otherwise })))
    }

    fn range(&mut self, at: usize) -> Result<Node> {
        let outer = self.scope.variables.len();
        let over = self.closed_pipeline("range")?;
        self.scope.loops += 1;
        let (body, has_else) = self.first_part(at)?;
        self.scope.loops -= 1;
        let otherwise = if has_else { self.else_part(at)? } else { Vec::new() };
        self.scope.variables.truncate(outer);
        Ok(Node::Loop(Box::new(Loop { over, body, otherwise })))
    }

    fn jump(&mut self, keyword: &str, at: usize) -> Result<()> {
        if self.scope.loops == 0 {
            return Err(self.scanner.error(at, format!("{{{{{keyword}}}}} outside {{{{range}}}}")));
        }
        self.scanner.close(keyword)
    }

    fn template_name(&mut self, context: &str) -> Result<Str> {
        self.scanner.skip_space();
        let name = self.scanner.string(context)?;
        self.scanner.skip_space();
        Ok(name)
    }

    fn template(&mut self, at: usize) -> Result<Node> {
        let name = self.template_name("template clause")?;
        let argument = if self.scanner.at_close() { None } else { Some(self.pipeline("template clause")?) };
        self.scanner.close("template clause")?;
        Ok(Node::Template(Box::new(Invocation { at: at as u32, name, argument })))
    }

    fn block(&mut self, at: usize) -> Result<Node> {
        let name = self.template_name("block clause")?;
        let argument = Some(self.closed_pipeline("block clause")?);
        self.definition(name.clone(), at)?;
        Ok(Node::Template(Box::new(Invocation { at: at as u32, name, argument })))
    }

    fn define(&mut self, at: usize) -> Result<()> {
        let name = self.template_name("define clause")?;
        self.scanner.close("define clause")?;
        self.definition(name, at)
    }

    fn definition(&mut self, name: Str, at: usize) -> Result<()> {
        let outer = std::mem::replace(&mut self.scope, Scope::new());
        let nodes = self.last_part(at)?;
        let inner = std::mem::replace(&mut self.scope, outer);
        let tree = self.tree(nodes, inner.slots);
        if self.definitions.get(&name).is_none_or(|earlier| earlier.is_blank) {
            self.definitions.insert(name, tree);
        } else if !tree.is_blank {
            return Err(self.scanner.error_naming(at, "multiple definition of template", &name));
        }
        Ok(())
    }
}
