//! `dlopen`. It looks at its caller for a search path, so where the loader needs no help the hook leaves no frame.

use super::prelude::*;
use crate::children::library::Plan;

unsafe extern "C-unwind" fn open_planned(name: CPath<'_>, flags: c_int, plan: Box<Plan>) -> *mut c_void {
    // SAFETY: the program asked for this library.
    unsafe { plan.load(name.text(), flags) }
}

detours! {
    dlopen => |arguments| {
        let saved = errno::get();
        let plan = Plan::of(CPath::from_ptr(arguments[0] as _).bytes(), arguments[crate::base::hook::CALLER]);
        errno::set(saved);
        plan.map(|plan| {
            arguments[2] = Box::into_raw(Box::new(plan)) as usize;
            open_planned as *const () as usize
        })
    };
}
