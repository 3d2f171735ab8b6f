//! The answers to questions about the place of the cursor.

use std::collections::BTreeSet;

use lanecl_builtins::Builtins;
use lanecl_frontend::{Library, ParamType, Signature, Widths};
use lanecl_runtime::outline::{Definition, Meaning, Place};
use serde_json::{Value, json};

use super::document::{Document, Documents, location};
use super::text::{self, is_in_word};

/// Some built-ins have hundreds of overloads.
const MOST_SHOWN: usize = 40;

pub struct Cursor<'a> {
    document: &'a Document,
    open: &'a Documents,
    place: Place,
    /// The document's text on each side of it.
    before: &'a str,
    after: &'a str,
}

impl<'a> Cursor<'a> {
    pub fn new(document: &'a Document, open: &'a Documents, position: &Value) -> Option<Self> {
        let (index, character) = (position["line"].as_u64()? as usize, position["character"].as_u64()? as usize);
        let line = text::lines(&document.text).nth(index)?;
        let byte = text::byte_of(line, character);
        let (before, after) = document.text.split_at(line.as_ptr().addr() - document.text.as_ptr().addr() + byte);
        let place = Place { file: document.name.clone(), line: index as u32 + 1, column: byte as u32 + 1 };
        Some(Self { document, open, place, before, after })
    }

    /// The word that it is in or next to, and the text before that.
    fn word(&self) -> (&'a str, &'a str) {
        let start = self.before.trim_end_matches(is_in_word).len();
        let end = self.document.text.len() - self.after.trim_start_matches(is_in_word).len();
        (&self.document.text[start..end], self.document.text[..start].trim_end())
    }

    /// The definitions that a name could mean here. A member is told by its name alone.
    fn visible(&self) -> impl Iterator<Item = &'a Definition> {
        let (word, before) = self.word();
        let (is_member, is_tag) =
            (before.ends_with('.') || before.ends_with("->"), before.ends_with("struct") || before.ends_with("union"));
        let is_visible = move |it: &&Definition| match it.meaning {
            _ if it.name == word && self.is_on(it) => true,
            Meaning::Member => is_member,
            _ if is_member || is_tag != (it.meaning == Meaning::Tag) => false,
            _ => it
                .end
                .as_ref()
                .is_none_or(|end| it.place.file == self.place.file && (&it.place..=end).contains(&&self.place)),
        };
        self.document.outline.definitions.iter().filter(is_visible)
    }

    fn is_on(&self, Definition { place, name, .. }: &Definition) -> bool {
        let columns = place.column..=place.column + name.len() as u32;
        (&place.file, place.line) == (&self.place.file, self.place.line) && columns.contains(&self.place.column)
    }

    /// The innermost in a block, or else all at program scope, such as a function's prototype and its body.
    fn definitions_of(&self, name: &str) -> Vec<&'a Definition> {
        let all = Vec::from_iter(self.visible().filter(|it| it.name == name));
        all.iter().rfind(|it| it.end.is_some()).map_or(all.clone(), |&innermost| vec![innermost])
    }

    /// The function whose arguments it is among, and how many of those come before it.
    fn call(&self) -> Option<(&'a str, usize)> {
        let (mut depth, mut commas) = (0, 0);
        for (at, c) in self.before.char_indices().rev().take_while(|(_, c)| !matches!(c, ';' | '{' | '}')) {
            match c {
                ')' | ']' => depth += 1,
                '(' | '[' if depth > 0 => depth -= 1,
                ',' if depth == 0 => commas += 1,
                '(' | '[' => {
                    let head = self.before[..at].trim_end();
                    match &head[head.trim_end_matches(is_in_word).len()..] {
                        name if c == '(' && !name.is_empty() => return Some((name, commas)),
                        _ => commas = 0,
                    }
                }
                _ => {}
            }
        }
        None
    }
}

pub fn definition(cursor: &Cursor) -> Option<Value> {
    let is_here = |at: &Place| (&at.file, at.line) == (&cursor.place.file, cursor.place.line);
    if let Some(inclusion) = cursor.document.outline.inclusions.iter().find(|it| is_here(&it.place)) {
        return Some(json!([location(&Place { file: inclusion.header.clone(), line: 1, column: 1 }, cursor.open)]));
    }
    let places = BTreeSet::from_iter(cursor.definitions_of(cursor.word().0).into_iter().map(|it| &it.place));
    (!places.is_empty()).then(|| places.into_iter().map(|place| location(place, cursor.open)).collect())
}

pub fn hover(cursor: &Cursor) -> Option<Value> {
    let name = cursor.word().0;
    let own = BTreeSet::from_iter(cursor.definitions_of(name).into_iter().map(|it| it.text.clone()));
    let mut lines = if own.is_empty() { overloads(name).map(|it| it.label()).collect() } else { Vec::from_iter(own) };
    if lines.len() > MOST_SHOWN {
        let rest = lines.split_off(MOST_SHOWN).len();
        lines.push(format!("// and {rest} more"));
    }
    // Indented lines are code in Markdown, whatever they hold.
    let text: String = lines.iter().map(|line| format!("    {line}\n")).collect();
    (!text.is_empty()).then(|| json!({ "contents": { "kind": "markdown", "value": text } }))
}

pub fn signature_help(cursor: &Cursor) -> Option<Value> {
    let (name, index) = cursor.call()?;
    let own =
        cursor.document.outline.definitions.iter().filter(|it| it.name == name && it.meaning == Meaning::Function);
    let built_in = overloads(name).filter(|it| it.params.len() > index || index == 0).take(MOST_SHOWN);
    let built_in = built_in.map(|it| json!({ "label": it.label(), "parameters": it.spans() }));
    let signatures = Vec::from_iter(own.map(|it| json!({ "label": it.text })).chain(built_in));
    (!signatures.is_empty()).then(|| json!({ "signatures": signatures, "activeParameter": index }))
}

pub fn completion(cursor: &Cursor) -> Option<Value> {
    // The protocol's kinds.
    let kind = |meaning: Meaning| match meaning {
        Meaning::Function => 3,
        Meaning::Member => 5,
        Meaning::Variable => 6,
        Meaning::Enumerator | Meaning::Macro => 21,
        Meaning::Typedef | Meaning::Tag => 22,
    };
    let own = cursor.visible().map(|it| (it.name.as_str(), kind(it.meaning)));
    let takes_function = !cursor.word().1.ends_with('.') && !cursor.word().1.ends_with("->");
    let built_in = lanecl_builtins::names().filter(|_| takes_function).map(|name| (name, kind(Meaning::Function)));
    let all: BTreeSet<(&str, u8)> = own.chain(built_in).collect();
    Some(all.into_iter().map(|(label, kind)| json!({ "label": label, "kind": kind })).collect())
}

/// A built-in's signature as text.
struct Overload {
    /// The result and the name.
    head: String,
    params: Vec<String>,
    remark: &'static str,
}

fn overloads(name: &str) -> impl Iterator<Item = Overload> {
    let convert = move |Signature { widths, result, params, .. }: Signature| {
        let (suffix, remark) = match widths {
            Widths::Declared => (String::new(), ""),
            Widths::All => (String::new(), "  // and for vectors"),
            Widths::Vectors => ("n".into(), ""),
            Widths::Only(lanes) => (if lanes == 1 { String::new() } else { lanes.to_string() }, ""),
        };
        let params = params.into_iter().map(|ty| spelling(ty, &suffix)).collect();
        Overload { head: format!("{} {name}", spelling(result, &suffix)), params, remark }
    };
    Builtins.overloads(name).into_iter().map(convert)
}

fn spelling(ty: ParamType, suffix: &str) -> String {
    let base = ty.base.to_string();
    let base = base.split_once("__").map_or(format!("{base}{suffix}"), |(name, access)| format!("{access} {name}"));
    let Some(pointer) = ty.pointer else { return base };
    let qualifiers = [(pointer.is_const, "const "), (pointer.is_volatile, "volatile ")];
    let qualifiers: String = qualifiers.into_iter().filter_map(|(holds, word)| holds.then_some(word)).collect();
    format!("{qualifiers}{} {base} *", pointer.space.name())
}

impl Overload {
    fn label(&self) -> String {
        format!("{}({}){}", self.head, self.params.join(", "), self.remark)
    }

    /// Where each parameter is in the label. Their texts would not do, since two are often the same.
    fn spans(&self) -> Value {
        let mut start = self.head.len() + 1;
        let span = |param: &String| {
            let own = json!({ "label": [start, start + param.len()] });
            start += param.len() + ", ".len();
            own
        };
        self.params.iter().map(span).collect()
    }
}
