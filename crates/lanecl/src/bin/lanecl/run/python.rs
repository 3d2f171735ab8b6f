//! The Python literals that the header of a `.npy` file is made of.

const MOST_DEPTH: usize = 64;

#[derive(Debug, PartialEq, Eq)]
pub enum Literal {
    /// With its escapes as they were written.
    Text(String),
    Number(usize),
    Flag(bool),
    /// A tuple or a list.
    Sequence(Vec<Literal>),
}

pub struct Entry<'a> {
    pub key: String,
    pub value: Literal,
    /// The value as it was written.
    pub text: &'a str,
}

impl Literal {
    pub fn parse_dictionary(text: &str) -> Option<Vec<Entry<'_>>> {
        let mut parser = Parser(text);
        parser.eat("{").then_some(())?;
        let entries = parser.list("}", |parser| {
            let Self::Text(key) = parser.literal(0)? else { return None };
            let start = parser.eat(":").then_some(parser.0)?;
            Some(Entry { key, value: parser.literal(0)?, text: start[..start.len() - parser.0.len()].trim() })
        })?;
        parser.0.trim_matches(|c: char| c.is_ascii_whitespace() || c == '\0').is_empty().then_some(entries)
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Self::Sequence(items) = self { Some(items) } else { None }
    }
}

/// What is left to read.
struct Parser<'a>(&'a str);

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self)?);
            if !self.eat(",") {
                return self.eat(end).then_some(items);
            }
        }
        Some(items)
    }

    fn literal(&mut self, depth: usize) -> Option<Literal> {
        if let Some((_, end)) = [("(", ")"), ("[", "]")].into_iter().find(|(start, _)| self.eat(start)) {
            (depth < MOST_DEPTH).then_some(())?;
            return self.list(end, |parser| parser.literal(depth + 1)).map(Literal::Sequence);
        }
        if let Some(word) = ["True", "False"].into_iter().find(|word| self.eat(word)) {
            return Some(Literal::Flag(word == "True"));
        }
        // Python 2 wrote `u'name'` and `3L`.
        self.eat("u");
        if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(quote)) {
            let mut is_escaped = false;
            let length = self.0.find(|c: char| {
                let is_end = !is_escaped && quote.starts_with(c);
                is_escaped = !is_escaped && c == '\\';
                is_end
            })?;
            let text = self.0[..length].into();
            self.0 = &self.0[length + 1..];
            return Some(Literal::Text(text));
        }
        let start = self.0.trim_start();
        self.0 = start.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = start[..start.len() - self.0.len()].parse().ok()?;
        self.eat("L");
        Some(Literal::Number(number))
    }
}
