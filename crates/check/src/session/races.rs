//! Putting a race into words.

use lanecl_abi::check::Kind;

use super::{LOCAL_BASE, Session};
use crate::finding::{Finding, Note};
use crate::ids::Agent;
use crate::races::{Class, Party, Race};

fn verb(party: Party) -> &'static str {
    match party.class {
        Class::Write => "write",
        Class::Read => "read",
        Class::AtomicWrite => "atomic write",
        Class::AtomicRead => "atomic read",
    }
}

impl Session {
    #[cold]
    pub(crate) fn report_race(&self, mut race: Race) {
        if race.is_benign && !self.checks.strict {
            return;
        }
        // One pair of places makes one finding, whichever of them ran first.
        if race.barrier.is_none() && race.other.site > race.blamed.site {
            (race.blamed, race.other) = (race.other, race.blamed);
        }
        let agents = [race.blamed, race.other].map(|party| self.ids.agent(party.id));
        // Addresses differ from run to run, but their order within an object does not.
        let (object, offset) = self.object_at(race.address, race.blamed.class.writes());
        let rank = [agents[1].item, race.other.site.into(), race.other.class as u64, object.into(), offset];
        self.report_ranked(Kind::DataRace, agents[0].item, rank, race.blamed.site, |finding| {
            let object = self.object(object);
            self.describe_race(finding, race, agents, &object.name);
            finding.target = object.target(offset);
        });
    }

    fn describe_race(&self, finding: &mut Finding, race: Race, [agent, rival]: [Agent; 2], name: &str) {
        let (own, other) = (verb(race.blamed), verb(race.other));
        let whose = match () {
            () if rival.group != agent.group => "another work-group's",
            () if rival.is_copy => "an async copy's",
            () if agent.is_copy => "a work-item's",
            () => "another work-item's",
        };
        let by = if agent.is_copy { "an async copy's " } else { "" };
        let to = if race.blamed.class.writes() { "to" } else { "of" };
        let value = if race.is_benign { " of the same value" } else { "" };
        let (reason, help) = self.explain(race, [agent, rival]);
        finding.message = format!("{by}{own} {to} '{name}' races with {whose} {other}{value}{reason}");
        finding.note = Some(Note {
            work_item: (!rival.is_copy && rival.item != agent.item).then(|| self.ids.global_id(rival.item)),
            ..Note::new(format!("the other {other}"), self.location(race.other.site))
        });
        finding.help = Some(help);
    }

    /// What looks as if it ordered the two accesses and why it does not, and the cure.
    fn explain(&self, race: Race, [agent, rival]: [Agent; 2]) -> (String, Note) {
        let flag = if race.address >= LOCAL_BASE { "CLK_LOCAL_MEM_FENCE" } else { "CLK_GLOBAL_MEM_FENCE" };
        let plain = |help: &str| (String::new(), Note::new(help, None));
        match race.barrier {
            _ if race.blamed.class.is_atomic() && race.other.class.is_atomic() => {
                ("; an atomic between work-groups needs memory_scope_device".into(), plain("widen the scope of both").1)
            }
            _ if rival.group != agent.group => {
                plain("no barrier orders work-groups: give each its own elements, use atomics, or split the kernel")
            }
            _ if agent.is_copy || rival.is_copy => {
                plain(&format!("an async copy needs barrier({flag}) before it, and wait_group_events before any use"))
            }
            Some(site) => {
                let location = self.location(site);
                let line = location.as_ref().map(|location| location.line).filter(|&line| line != 0);
                let at = line.map(|line| format!(", on line {line},")).unwrap_or_default();
                let help = Note::new(format!("add {flag} to this barrier"), location);
                (format!("; the barrier between them{at} lacks {flag}"), help)
            }
            None if race.blamed.site == race.other.site => {
                plain("give each work-item its own element, or use an atomic")
            }
            None => plain(&format!("put barrier({flag}) between the two, or make both atomic")),
        }
    }
}
