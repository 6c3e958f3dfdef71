//! Says which of a mod's names do not show, and why a mod does nothing.

use lpak_archive::Case;
use lpak_format::Kind;

use super::confinement::Confinement;
use crate::tree::{Child, Guard, Tree};
use crate::{Error, Options};

const MAX_WARNINGS: usize = 100;
/// How many folders too many a mod's files are looked for in.
const MAX_TOP_FOLDERS: usize = 3;

/// What a mod's files have in common. Each example is the first of its kind.
#[derive(Default)]
struct Findings {
    first_file: Option<String>,
    is_any_in_bounds: bool,
    /// Whether a file that shows has a name of the game's, or is in one of its folders.
    is_any_in_place: bool,
    /// A folder without which a file would be in its place.
    top_folder: Option<String>,
    /// A name, and how the game spells it or a folder of it.
    other_case: Option<(String, String)>,
}

impl Findings {
    fn add(&mut self, rules: &Confinement, name: &str) {
        let game_has = |name: &str| rules.others.find(name.as_bytes()).is_ok_and(|hit| hit.is_some());
        let is_in_bounds = |name: &str| rules.is_in_bounds(name.as_bytes(), Kind::File, rules.others.case());
        let is_anywhere = rules.layer.untrusted().iter().any(String::is_empty);
        let is_in_place =
            |name: &str| is_in_bounds(name) && (!is_anywhere || game_has(name.split('/').next().unwrap_or(name)));
        self.first_file.get_or_insert_with(|| name.to_owned());
        self.is_any_in_bounds |= is_in_bounds(name);
        self.is_any_in_place |= is_in_place(name);
        if !self.is_any_in_place && self.top_folder.is_none() {
            let mut slashes = name.match_indices('/').take(MAX_TOP_FOLDERS).map(|(at, _)| at);
            self.top_folder = slashes.find(|at| is_in_place(&name[at + 1..])).map(|at| name[..at].to_owned());
        }
        if self.other_case.is_none() && !rules.others.case().is_ignored() {
            self.other_case = spelling_of_game(rules, name).map(|spelling| (name.to_owned(), spelling));
        }
    }

    fn warning(&self, rules: &Confinement) -> Option<String> {
        let path = rules.layer.path().display();
        let Some(first_file) = &self.first_file else { return Some(format!("{path} does nothing: it has no files")) };
        if let Some((name, spelling)) = &self.other_case {
            return Some(format!(
                "{path} has {name}, which does nothing: the game's {spelling} is in another letter case"
            ));
        }
        if let Some(top) = self.top_folder.as_ref().filter(|_| !self.is_any_in_place) {
            return Some(format!(
                "{path} does nothing: its files are inside the top folder {top}; move what is in that to the top of the mod"
            ));
        }
        let prefixes = rules.layer.untrusted().join(", ");
        (!self.is_any_in_bounds).then(|| {
            format!(
                "{path} does nothing: its files, such as {first_file}, are outside the prefixes for mods ({prefixes})"
            )
        })
    }
}

/// The game's own spelling of `name`, of its folder or of its prefix, if only the letter case sets them apart.
fn spelling_of_game(rules: &Confinement, name: &str) -> Option<String> {
    let other_spelling = |name: &str| {
        rules.others.find(name.as_bytes()).ok()?.is_none().then_some(())?;
        rules.others.layers().iter().find_map(|layer| layer.other_case(name).filter(|other| other != name))
    };
    let prefix = || {
        let is_in_bounds = |case: Case| rules.is_in_bounds(name.as_bytes(), Kind::File, case);
        let fits = |prefix: &&String| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
        (is_in_bounds(Case::Ascii) && !is_in_bounds(rules.others.case())).then_some(())?;
        rules.layer.untrusted().iter().find(fits).cloned()
    };
    other_spelling(name).or_else(|| other_spelling(name.rsplit_once('/')?.0)).or_else(prefix)
}

/// A warning for each of the mod's names that does not show now. One that a player has dropped in, and no index vouches
/// for, is first told why it does nothing, if that is so.
pub(crate) fn warnings(rules: &Confinement, options: &Options, is_dropped_in: bool) -> Vec<String> {
    let (path, mut warnings, mut more) = (rules.layer.path().display(), Vec::new(), 0);
    let (alone, mut findings) = (Tree::new(vec![rules.layer.clone()], options, false), Findings::default());
    let walked = alone.walk("", &mut |Child { name, hit, .. }| {
        if is_dropped_in && hit.node.kind != Kind::Folder {
            findings.add(rules, &name);
        }
        match rules.objection(name.as_bytes(), hit.node.kind)? {
            Some(_) if warnings.len() == MAX_WARNINGS => more += 1,
            Some(why) => warnings.push(format!("{path} is untrusted, so its {name} is ignored: {why}")),
            None => {}
        }
        Ok::<(), Error>(())
    });
    warnings.extend((more > 0).then(|| format!("{path} is untrusted, and {more} more of its names are ignored")));
    let first = walked.map_or_else(
        |cause| Some(format!("cannot list {path}: {cause}")),
        |()| findings.warning(rules).filter(|_| is_dropped_in),
    );
    first.into_iter().chain(warnings).collect()
}
