//! Executes parsed templates.

use std::rc::Rc;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::access;
use super::parser::parse;
use super::syntax::{
    Callee, Choice, Command, Invocation, Loop, Node, Number, Operand, Pipeline, Term, Tree, Unit, Variable,
};
use crate::template::budget::{self, Held};
use crate::template::call::{Argument, Body, Param, Signature};
use crate::template::context::Context;
use crate::template::error::{Error, Origin, Result};
use crate::template::format;
use crate::template::value::{Str, Value};

/// What Go prints for a missing value. Helm removes it from every file and from the result of `tpl`.
const NO_VALUE: &str = "<no value>";
/// How much memory the parsed texts of `tpl` may keep between calls.
const SNIPPET_CACHE: usize = 16 << 20;
/// `include` and `tpl` take a string and a value.
const NESTED_CALL: Signature = Signature::of(&[Param::String, Param::Any]);

/// The Go templates of a chart and its subcharts, which share one set of names.
pub struct Evaluator<'a> {
    pub context: Context<'a>,
    definitions: HashMap<&'a [u8], (Origin<'a>, &'a Tree)>,
    held: Held,
    snippets: HashMap<Str, Rc<Snippet>>,
    snippet_weight: usize,
    /// The `tpl` calls under way that define templates, innermost last.
    overlays: Vec<Rc<Snippet>>,
    /// The file being rendered, followed by the output of each include that is under way.
    out: Vec<u8>,
    /// How much the earlier files have put out.
    earlier_output: usize,
    variables: Vec<Value>,
    arguments: Vec<Value>,
}

/// A text given to `tpl`.
struct Snippet {
    text: Str,
    unit: Unit,
    _held: Held,
}

/// One execution of a tree.
struct Frame<'f> {
    origin: Origin<'f>,
    /// Where its variables start.
    base: usize,
}

impl Frame<'_> {
    #[cold]
    fn locate(&self, error: Error, at: u32) -> Error {
        self.origin.locate(error, at as usize)
    }

    #[cold]
    fn error(&self, at: u32, message: &str) -> Error {
        self.locate(Error::new(message), at)
    }
}

/// What a command passes to its function or method.
struct Call<'c> {
    at: u32,
    arguments: &'c [Operand],
    /// The value of the command before it, which goes last.
    piped: Option<Value>,
}

impl Call<'_> {
    fn bare(at: u32) -> Self {
        Call { at, arguments: &[], piped: None }
    }

    fn count(&self) -> usize {
        self.arguments.len() + usize::from(self.piped.is_some())
    }
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

impl<'a> Evaluator<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let (definitions, held, snippets, overlays, out, variables, arguments) = Default::default();
        Evaluator {
            context,
            definitions,
            held,
            snippets,
            snippet_weight: 0,
            overlays,
            out,
            earlier_output: 0,
            variables,
            arguments,
        }
    }

    /// Adds a file under its own name, and its definitions under theirs. They replace earlier ones unless blank.
    pub fn add(&mut self, name: &'a str, text: &'a [u8], unit: &'a Unit) -> Result<()> {
        let origin = Origin::file(name, text);
        let definitions = unit.definitions.iter().map(|(name, tree)| (&**name, tree));
        for (name, tree) in [(name.as_bytes(), &unit.main)].into_iter().chain(definitions) {
            if !tree.is_blank || !self.definitions.contains_key(name) {
                self.definitions.insert(name, (origin, tree));
            }
        }
        self.held.add(unit.weight)
    }

    /// Renders a file that was added. An error leaves the evaluator unfit for further use.
    pub fn render(&mut self, name: &str, dot: Value, earlier_output: usize) -> Result<Vec<u8>> {
        self.earlier_output = earlier_output;
        self.invoke(name.into(), dot, &Origin::file(name, b""))?;
        Ok(without_placeholders(std::mem::take(&mut self.out)))
    }

    /// Executes a template by its name, which `caller` gave.
    fn invoke(&mut self, name: Str, dot: Value, caller: &Origin) -> Result<()> {
        let mut found = self.definitions.get(&*name).copied();
        let overlays = self.overlays.clone();
        for snippet in &overlays {
            if let Some((_, tree)) = snippet.unit.definitions.iter().find(|(defined, _)| *defined == name)
                && (!tree.is_blank || found.is_none())
            {
                found = Some((Origin::value(&snippet.text), tree));
            }
        }
        match found {
            Some((origin, tree)) => self.execute(name, origin, tree, dot),
            // A name that is computed may hold values.
            None if caller.text.contains_str(&name) => Err(Error::new(format!("no template{}", caller.mention(&name)))),
            None => Err(Error::new("no template of the name that is computed here")),
        }
    }

    fn execute(&mut self, name: Str, origin: Origin, tree: &Tree, dot: Value) -> Result<()> {
        self.context.enter(name)?;
        let frame = Frame { origin, base: self.variables.len() };
        let mut held = Held::default();
        held.add(tree.slots * size_of::<Value>())?;
        let dot = if dot.is_nil() { Value::Missing } else { dot };
        self.variables.push(dot.clone());
        self.variables.resize(frame.base + tree.slots, Value::Missing);
        self.walk(&frame, &tree.nodes, &dot)?;
        self.variables.truncate(frame.base);
        self.context.leave();
        Ok(())
    }

    fn walk(&mut self, frame: &Frame, nodes: &[Node], dot: &Value) -> Result<Flow> {
        for node in nodes {
            let flow = match node {
                Node::Text(span) => {
                    self.write(span.of(frame.origin.text)).map_err(|error| frame.locate(error, span.start))?;
                    continue;
                }
                Node::Action(pipeline) => {
                    let value = self.pipeline(frame, pipeline, dot)?;
                    if pipeline.target.is_none() {
                        self.print(&value).map_err(|error| frame.locate(error, pipeline.at))?;
                    }
                    continue;
                }
                Node::Template(invocation) => {
                    self.template(frame, invocation, dot)?;
                    continue;
                }
                Node::Choice(choice) => self.choose(frame, choice, dot)?,
                Node::Loop(range) => self.range(frame, range, dot)?,
                Node::Break => Flow::Break,
                Node::Continue => Flow::Continue,
            };
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        budget::check_output(self.earlier_output + self.out.len() + bytes.len())?;
        self.out.extend_from_slice(bytes);
        Ok(())
    }

    fn print(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::String(string) => self.write(string),
            Value::Nil | Value::Missing => self.write(NO_VALUE.as_bytes()),
            _ => self.write(&format::as_action(value)?),
        }
    }

    fn template(&mut self, frame: &Frame, invocation: &Invocation, dot: &Value) -> Result<()> {
        let argument = match &invocation.argument {
            Some(pipeline) => self.pipeline(frame, pipeline, dot)?,
            None => Value::Missing,
        };
        self.invoke(invocation.name.clone(), argument, &frame.origin)
            .map_err(|error| frame.locate(error, invocation.at))
    }

    fn choose(&mut self, frame: &Frame, choice: &Choice, dot: &Value) -> Result<Flow> {
        for (condition, body) in &choice.arms {
            let value = self.pipeline(frame, condition, dot)?;
            if value.is_true() {
                return self.walk(frame, body, if choice.sets_dot { &value } else { dot });
            }
        }
        self.walk(frame, &choice.otherwise, dot)
    }

    fn range(&mut self, frame: &Frame, range: &Loop, dot: &Value) -> Result<Flow> {
        let over = self.pipeline(frame, &range.over, dot)?.plain();
        let locate = |error| frame.locate(error, range.over.at);
        let mut is_empty = true;
        for (key, element) in access::elements(&over, range.over.key_target.is_some()).map_err(locate)? {
            is_empty = false;
            budget::check().map_err(locate)?;
            self.assign(frame, &range.over, &key, &element)?;
            if self.walk(frame, &range.body, &element)? == Flow::Break {
                break;
            }
        }
        // A `break` in the `else` part needs an outer loop to parse, yet Go ends only this one.
        let continues = is_empty && self.walk(frame, &range.otherwise, dot)? == Flow::Continue;
        Ok(if continues { Flow::Continue } else { Flow::Next })
    }

    fn variable(&mut self, frame: &Frame, variable: Variable, at: u32) -> Result<&mut Value> {
        match variable {
            Variable::Slot(slot) => self.variables.get_mut(frame.base + slot as usize),
            Variable::Undeclared => None,
        }
        .ok_or_else(|| frame.error(at, "undefined variable"))
    }

    fn assign(&mut self, frame: &Frame, pipeline: &Pipeline, key: &Value, value: &Value) -> Result<()> {
        for (target, value) in [(pipeline.key_target, key), (pipeline.target, value)] {
            if let Some(target) = target {
                *self.variable(frame, target, pipeline.at)? = value.clone();
            }
        }
        Ok(())
    }

    fn pipeline(&mut self, frame: &Frame, pipeline: &Pipeline, dot: &Value) -> Result<Value> {
        let mut piped = None;
        for Command { head, arguments } in &pipeline.commands {
            let value = self.operand(frame, head, Call { at: head.at, arguments, piped }, dot)?;
            piped = Some(if value.is_nil() { Value::Missing } else { value });
        }
        let value = piped.unwrap_or_default();
        if pipeline.target.is_some() {
            self.assign(frame, pipeline, &value, &value)?;
        }
        Ok(value)
    }

    fn operand(&mut self, frame: &Frame, operand: &Operand, call: Call, dot: &Value) -> Result<Value> {
        if operand.path.is_empty() {
            return self.term(frame, &operand.term, call, dot);
        }
        let mut receiver = self.term(frame, &operand.term, Call::bare(call.at), dot)?;
        let mut path = operand.path.of(frame.origin.text);
        while let Some(length) = path.iter().position(|&byte| byte == b'.') {
            receiver = self.member(frame, &receiver, &path[..length], Call::bare(call.at), dot)?;
            path = &path[length + 1..];
        }
        self.member(frame, &receiver, path, call, dot)
    }

    fn term(&mut self, frame: &Frame, term: &Term, call: Call, dot: &Value) -> Result<Value> {
        Ok(match term {
            Term::Callee(callee) => return self.call(frame, *callee, call, dot),
            _ if call.count() > 0 => return Err(frame.error(call.at, "can't give argument to non-function")),
            Term::Dot => dot.clone(),
            Term::Variable(variable) => self.variable(frame, *variable, call.at)?.clone(),
            Term::Group(pipeline) => self.pipeline(frame, pipeline, dot)?,
            Term::Bool(value) => Value::Bool(*value),
            Term::String(string) => Value::String(string.clone()),
            Term::Number(Number::Int(value)) => Value::Int(*value),
            Term::Number(Number::Float(value)) => Value::Float(*value),
            Term::Number(Number::Huge(_)) => return Err(frame.error(call.at, "the number overflows int")),
            Term::Nil => return Err(frame.error(call.at, "nil is not a command")),
        })
    }

    fn member(&mut self, frame: &Frame, receiver: &Value, name: &[u8], call: Call, dot: &Value) -> Result<Value> {
        if let Some(method) = access::method(receiver, name) {
            return self.apply(frame, &name.to_str_lossy(), method.signature, &method.body, call, dot);
        }
        let value = access::field(receiver, name, &frame.origin).map_err(|error| frame.locate(error, call.at))?;
        if call.count() > 0 && !matches!(receiver, Value::Missing) {
            let name = frame.origin.mention(name);
            return Err(frame.error(call.at, &format!("field{name} is not a method but has arguments")));
        }
        Ok(value)
    }

    fn call(&mut self, frame: &Frame, callee: Callee, call: Call, dot: &Value) -> Result<Value> {
        match callee {
            Callee::Function(function) => {
                self.apply(frame, function.name, function.signature, &function.body, call, dot)
            }
            Callee::And => self.short_circuit(frame, false, call, dot),
            Callee::Or => self.short_circuit(frame, true, call, dot),
            Callee::Include => self.capture(frame, "include", call, dot, Self::include),
            Callee::Tpl => self.capture(frame, "tpl", call, dot, Self::tpl),
        }
    }

    /// The first argument whose truth is `decisive`, or else the last.
    fn short_circuit(&mut self, frame: &Frame, decisive: bool, call: Call, dot: &Value) -> Result<Value> {
        let mut last = None;
        for argument in call.arguments {
            let value = self.argument(frame, argument, Param::Any, dot)?;
            if value.is_true() == decisive {
                return Ok(value);
            }
            last = Some(value);
        }
        call.piped.or(last).ok_or_else(|| frame.error(call.at, "wrong number of arguments: want at least 1, got 0"))
    }

    fn argument(&mut self, frame: &Frame, operand: &Operand, param: Param, dot: &Value) -> Result<Value> {
        let constant = match (&operand.term, param) {
            (Term::Nil, _) => Some(Value::Missing),
            (Term::Number(Number::Int(value)), _) => param.adapt(&Value::Int(*value)),
            (Term::Number(Number::Float(value)), _) => param.adapt(&Value::Float(*value)),
            (Term::Number(Number::Huge(value)), Param::Float) => Some(Value::Float(*value)),
            _ => None,
        };
        constant.map_or_else(|| self.operand(frame, operand, Call::bare(operand.at), dot), Ok)
    }

    /// Evaluates a call's arguments onto the stack, and returns where they start.
    fn push_arguments(
        &mut self,
        frame: &Frame,
        name: &str,
        signature: Signature,
        call: Call,
        dot: &Value,
    ) -> Result<usize> {
        signature.check_count(call.count()).map_err(|error| frame.locate(error.in_function(name), call.at))?;
        let first = self.arguments.len();
        for (index, operand) in call.arguments.iter().enumerate() {
            let value = self.argument(frame, operand, signature.param(index), dot)?;
            self.arguments.push(value);
        }
        self.arguments.extend(call.piped);
        budget::reserve(self.arguments.len() * size_of::<Value>()).map_err(|error| frame.locate(error, call.at))?;
        Ok(first)
    }

    fn apply(
        &mut self,
        frame: &Frame,
        name: &str,
        signature: Signature,
        body: &Body,
        call: Call,
        dot: &Value,
    ) -> Result<Value> {
        let at = call.at;
        let first = self.push_arguments(frame, name, signature, call, dot)?;
        // Many functions return a copy of a text or a list without asking first.
        let copied = self.arguments[first..].iter().map(Value::shallow_weight).max().unwrap_or(0);
        budget::anticipate(copied)
            .and_then(|()| body(&mut self.context, &mut self.arguments.drain(first..)))
            .map_err(|error| frame.locate(error.in_function(name), at))
    }

    /// Calls `include` or `tpl`, whose value is what they put out.
    fn capture(
        &mut self,
        frame: &Frame,
        name: &str,
        call: Call,
        dot: &Value,
        run: fn(&mut Self, Str, Value, &Origin) -> Result<Str>,
    ) -> Result<Value> {
        let at = call.at;
        let first = self.push_arguments(frame, name, NESTED_CALL, call, dot)?;
        let mut arguments = self.arguments.drain(first..);
        let string = Str::take(&mut arguments).map_err(|error| frame.locate(error.in_function(name), at))?;
        let data = arguments.next().unwrap_or_default();
        drop(arguments);
        run(self, string, data, &frame.origin).map(Value::String).map_err(|error| frame.locate(error, at))
    }

    fn output_of(&mut self, run: impl FnOnce(&mut Self) -> Result<()>) -> Result<Str> {
        let start = self.out.len();
        run(self)?;
        budget::reserve(self.out.len() - start)?;
        let output = self.out[start..].into();
        self.out.truncate(start);
        Ok(output)
    }

    fn include(&mut self, name: Str, data: Value, caller: &Origin) -> Result<Str> {
        self.output_of(|this| this.invoke(name, data, caller))
    }

    fn tpl(&mut self, mut text: Str, data: Value, _: &Origin) -> Result<Str> {
        if text.contains_str("{{") {
            let snippet = self.snippet(text)?;
            let outer = self.overlays.len();
            self.overlays.extend((!snippet.unit.definitions.is_empty()).then(|| Rc::clone(&snippet)));
            let origin = Origin::value(&snippet.text);
            text = self.output_of(|this| this.execute("tpl".into(), origin, &snippet.unit.main, data))?;
            self.overlays.truncate(outer);
        }
        Ok(if text.contains_str(NO_VALUE) { text.replace(NO_VALUE, "").into() } else { text })
    }

    fn snippet(&mut self, text: Str) -> Result<Rc<Snippet>> {
        if let Some(snippet) = self.snippets.get(&text) {
            return Ok(Rc::clone(snippet));
        }
        let unit = parse(Origin::value(&text))?;
        let mut held = Held::default();
        held.add(unit.weight)?;
        if self.snippet_weight > SNIPPET_CACHE {
            self.snippets.clear();
            self.snippet_weight = 0;
        }
        self.snippet_weight += unit.weight + text.len();
        let snippet = Rc::new(Snippet { text: text.clone(), unit, _held: held });
        self.snippets.insert(text, Rc::clone(&snippet));
        Ok(snippet)
    }
}

fn without_placeholders(text: Vec<u8>) -> Vec<u8> {
    if text.contains_str(NO_VALUE) { text.replace(NO_VALUE, "") } else { text }
}
