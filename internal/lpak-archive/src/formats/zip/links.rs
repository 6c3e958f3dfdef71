//! Replaces a zip's symlinks with the entries that they lead to.

use lpak_format::name::{self, is_inside};
use lpak_format::{FormatError, Name};

use crate::Result;
use crate::formats::foreign::{Dated, Intake, inside};

/// As on Linux.
const MAX_HOPS: usize = 40;
/// Links to folders that hold links multiply names, so the work is counted, in bytes of names handled.
const BUDGET: usize = 1 << 27;

pub(super) enum Member {
    Entry(Dated),
    Link(String),
}

impl Member {
    /// Whether anything is lost if `kept` takes its place.
    pub(super) fn is_lost_to(&self, kept: &Member) -> bool {
        match (self, kept) {
            (Member::Entry(lost), Member::Entry(kept)) => has_other_bytes(lost, kept),
            (Member::Entry(lost), Member::Link(_)) => lost.entry.size != 0,
            (Member::Link(lost), kept) => !matches!(kept, Member::Link(kept) if kept == lost),
        }
    }
}

fn has_other_bytes(lost: &Dated, kept: &Dated) -> bool {
    let (lost, kept) = (&lost.entry, &kept.entry);
    lost.size != 0 && (lost.size, lost.crc) != (kept.size, kept.crc)
}

pub(super) fn resolve(sorted: Vec<(Name, Member)>, intake: &mut Intake) -> Result<Vec<(Name, Dated)>> {
    let mut links = Links { sorted: &sorted, aliases: Vec::new(), budget: BUDGET, intake };
    for (name, _) in sorted.iter().filter(|(_, member)| matches!(member, Member::Link(_))) {
        links.intake.links.push(name.clone());
        links.expand(name, name, &mut Vec::new())?;
    }
    let aliases = links.aliases;
    let own = sorted.into_iter().filter_map(|(name, member)| match member {
        Member::Entry(entry) => Some((name, entry)),
        Member::Link(_) => None,
    });
    // Collected alone, they stay in the memory that they have.
    let mut entries: Vec<_> = own.collect();
    if !aliases.is_empty() {
        entries.extend(aliases);
        intake.sort_keeping_first(&mut entries, has_other_bytes);
    }
    Ok(entries)
}

struct Links<'a> {
    sorted: &'a [(Name, Member)],
    aliases: Vec<(Name, Dated)>,
    budget: usize,
    intake: &'a mut Intake,
}

impl<'a> Links<'a> {
    fn spend(&mut self, name: &str) -> Result<()> {
        let left = self.budget.checked_sub(name.len() + 64);
        self.budget = left.ok_or(FormatError::TooLarge("128 MiB of names reached through a zip's links"))?;
        Ok(())
    }

    fn member(&self, name: &str) -> Option<&'a Member> {
        Some(&self.sorted[self.sorted.binary_search_by(|(other, _)| other.as_str().cmp(name)).ok()?].1)
    }

    /// Where `link` ends up, or why it leads nowhere.
    fn follow(&mut self, link: &'a str) -> Result<Result<String, &'static str>> {
        let mut pending: Vec<&str> = link.rsplit('/').collect();
        let (mut at, mut hops) = (String::new(), 0);
        while let Some(part) = pending.pop() {
            self.spend(&at)?;
            match part {
                "" | "." => {}
                ".." if at.is_empty() => return Ok(Err("the link leads out of the root")),
                ".." => at.truncate(at.rfind('/').unwrap_or(0)),
                _ => match (name::join(&at, part), hops) {
                    (_, MAX_HOPS) => return Ok(Err("it is a link loop")),
                    (next, _) => match self.member(&next) {
                        Some(Member::Link(target)) if target.starts_with(['/', '\\']) => {
                            return Ok(Err("the link leads out of the root"));
                        }
                        Some(Member::Link(target)) => {
                            hops += 1;
                            self.spend(target)?;
                            pending.extend(target.rsplit(['/', '\\']));
                        }
                        _ => at = next,
                    },
                },
            }
        }
        Ok(Ok(at))
    }

    /// Adds what `link` leads to under `alias`. `trail` holds the links that led here.
    fn expand(&mut self, alias: &str, link: &'a Name, trail: &mut Vec<&'a Name>) -> Result<()> {
        let target = match self.follow(link)? {
            Ok(target) => target,
            Err(why) => return self.drop_link(alias, why),
        };
        let children = inside(self.sorted, &target);
        let holds = |link: &Name| target.is_empty() || is_inside(link.as_bytes(), target.as_bytes());
        if holds(link) || trail.iter().any(|link| holds(link)) || trail.len() == MAX_HOPS {
            return self.drop_link(alias, "it is a link loop");
        }
        match self.member(&target) {
            Some(Member::Entry(entry)) if children.is_empty() => return self.add(alias, *entry),
            _ if children.is_empty() => return self.drop_link(alias, "it is a dangling link"),
            _ => trail.push(link),
        }
        for (name, member) in children {
            let alias = [alias, &name[target.len()..]].concat();
            match member {
                Member::Entry(entry) => self.add(&alias, *entry)?,
                Member::Link(_) => self.expand(&alias, name, trail)?,
            }
        }
        trail.pop();
        Ok(())
    }

    fn add(&mut self, alias: &str, entry: Dated) -> Result<()> {
        self.aliases.extend(self.intake.adopt(alias).map(|name| (name, entry)));
        self.spend(alias)
    }

    fn drop_link(&mut self, alias: &str, why: &str) -> Result<()> {
        self.intake.drop(alias, why);
        self.spend(alias)
    }
}
