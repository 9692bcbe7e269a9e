//! The parsed form of a template. Names of functions and variables are resolved already. Text and field names stay in
//! the source, which the tree points into by byte offset.

use std::ops::Range;

use crate::template::call::Function;
use crate::template::value::Str;

/// One parsed file, or one text given to `tpl`.
pub struct Unit {
    pub(super) main: Tree,
    pub(super) definitions: Vec<(Str, Tree)>,
    /// Roughly the memory that it takes.
    pub weight: usize,
}

/// A body that can be executed by name.
pub struct Tree {
    pub nodes: Vec<Node>,
    /// How many variables it has, `$` included.
    pub slots: usize,
    /// Nothing but white space and comments. Such a definition never replaces another.
    pub is_blank: bool,
}

#[derive(Clone, Copy)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn of(self, source: &[u8]) -> &[u8] {
        source.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl From<Range<usize>> for Span {
    /// The parser refuses a source that is too long for this.
    fn from(range: Range<usize>) -> Self {
        Span { start: range.start as u32, end: range.end as u32 }
    }
}

pub enum Node {
    Text(Span),
    /// Prints the pipeline's value, unless that goes to a variable.
    Action(Pipeline),
    Choice(Box<Choice>),
    Loop(Box<Loop>),
    Template(Box<Invocation>),
    Break,
    Continue,
}

/// An `if` or a `with`, and its `else if` or `else with` arms.
pub struct Choice {
    pub sets_dot: bool,
    pub arms: Vec<(Pipeline, Vec<Node>)>,
    pub otherwise: Vec<Node>,
}

pub struct Loop {
    pub over: Pipeline,
    pub body: Vec<Node>,
    pub otherwise: Vec<Node>,
}

pub struct Invocation {
    pub at: u32,
    pub name: Str,
    pub argument: Option<Pipeline>,
}

pub struct Pipeline {
    pub at: u32,
    /// The variable that takes the value: in a `range`, each element.
    pub target: Option<Variable>,
    /// The first of a `range`'s two variables.
    pub key_target: Option<Variable>,
    pub commands: Box<[Command]>,
}

pub struct Command {
    pub head: Operand,
    pub arguments: Box<[Operand]>,
}

pub struct Operand {
    pub at: u32,
    pub term: Term,
    /// The fields that follow the term, as `a.b.c`.
    pub path: Span,
}

pub enum Term {
    Dot,
    Variable(Variable),
    Callee(Callee),
    Group(Box<Pipeline>),
    Nil,
    Bool(bool),
    Number(Number),
    String(Str),
}

#[derive(Clone, Copy)]
pub enum Variable {
    Slot(u32),
    /// Go's parser lets some variables pass that were never declared. They fail only if they are reached.
    Undeclared,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Function(&'static Function),
    And,
    Or,
    Include,
    Tpl,
}

/// A constant, which takes the type of the parameter that it is passed to.
#[derive(Clone, Copy)]
pub enum Number {
    Int(i64),
    Float(f64),
    /// An integer past `int`, which only a float parameter accepts.
    Huge(f64),
}
