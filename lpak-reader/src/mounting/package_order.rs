//! Which package shadows which.

use std::collections::HashSet;

/// Steps spent on dependencies whose order may not be possible. Real trees use a tiny part of it.
const BUDGET: usize = 1 << 24;

/// Orders the packages that package 0 needs, itself included, lowest first. `needs` has each one's dependencies.
///
/// A package shadows its dependencies, except round a cycle. Where that allows, an earlier one shadows a later one.
pub fn package_order(needs: &[Vec<usize>]) -> Vec<usize> {
    let last_first: Vec<Vec<usize>> = needs.iter().map(|own| own.iter().rev().copied().collect()).collect();
    let draft = after_their_links(&last_first, [0]);
    let mut height = vec![0; needs.len()];
    draft.iter().enumerate().for_each(|(position, package)| height[*package] = position);

    let (mut above, mut doubtful) = (vec![Vec::new(); needs.len()], Vec::new());
    for &package in draft.iter().rev() {
        let own = &needs[package];
        own.iter().filter(|need| height[**need] < height[package]).for_each(|need| above[*need].push(package));
        for &[earlier, later] in own.array_windows() {
            if height[earlier] > height[later] { above[later].push(earlier) } else { doubtful.push((earlier, later)) }
        }
    }
    let cost = needs.len() + above.iter().map(Vec::len).sum::<usize>();
    let mut tried = HashSet::new();
    for (earlier, later) in doubtful.into_iter().filter(|pair| tried.insert(*pair)).take(BUDGET / cost) {
        if !after_their_links(&above, [earlier]).contains(&later) {
            above[later].push(earlier);
        }
    }
    after_their_links(&above, draft.into_iter().rev()).into_iter().rev().collect()
}

/// Each of `starts` and all that they lead to, once, and after what it links to.
fn after_their_links(links: &[Vec<usize>], starts: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let (mut is_seen, mut order) = (vec![false; links.len()], Vec::new());
    let mut is_new = |node: usize| !std::mem::replace(&mut is_seen[node], true);
    for start in starts {
        let mut trail = Vec::from_iter(is_new(start).then(|| (start, links[start].iter())));
        while let Some((_, rest)) = trail.last_mut() {
            match rest.find(|next| is_new(**next)) {
                Some(&next) => trail.push((next, links[next].iter())),
                None => order.extend(trail.pop().map(|(node, _)| node)),
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    fn top_first(needs: &[&[usize]]) -> Vec<usize> {
        package_order(&Vec::from_iter(needs.iter().map(|own| own.to_vec()))).into_iter().rev().collect()
    }

    #[test]
    fn an_earlier_dependency_wins_unless_a_later_one_needs_it() {
        assert_eq!(top_first(&[&[1, 2], &[3], &[], &[]]), [0, 1, 3, 2]);
        assert_eq!(top_first(&[&[1, 2, 3], &[], &[1], &[]]), [0, 2, 1, 3]);
        assert_eq!(top_first(&[&[1, 2], &[3, 4], &[3], &[], &[]]), [0, 1, 2, 3, 4]);
        assert_eq!(top_first(&[&[1, 1], &[0, 2], &[1]]), [0, 1, 2]);
    }
}
