//! `dlopen`. It looks at its caller for a search path, so where the loader needs no help the hook leaves no frame.

use super::prelude::*;
use crate::base::machine::CALLER;
use crate::children::library::Plan;

unsafe extern "C-unwind" fn open_planned(name: CPath<'_>, flags: c_int, plan: Box<Plan>) -> *mut c_void {
    // SAFETY: the program asked for this library.
    unsafe { plan.load(name.text(), flags) }
}

unsafe fn plan_opening(arguments: &mut Arguments) -> Option<usize> {
    let saved = errno::get();
    // SAFETY: the first argument of `dlopen` is null or a C string.
    let plan = Plan::of(unsafe { CPath::from_ptr(arguments[0] as _) }.bytes(), arguments[CALLER]);
    errno::set(saved);
    arguments[2] = Box::into_raw(Box::new(plan?)) as usize;
    Some(open_planned as *const () as usize)
}

trampolines! {
    dlopen => plan_opening;
}
