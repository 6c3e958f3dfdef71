/// Hooks that must leave no frame behind: the function returns twice, is variadic, or looks at its caller.
/// `$choose` is an `unsafe fn(&mut Arguments) -> Option<usize>`. It can change the arguments, and gives the address to
/// jump to, or `None` for the next definition.
macro_rules! trampolines {
    ($($($name:ident)|+ => $choose:path;)*) => {$($(
        const _: () = {
            next_symbol!($name);

            extern "C" fn choose(arguments: &mut $crate::base::machine::Arguments) -> usize {
                #[allow(unused_unsafe)]
                // SAFETY: the arguments are those of the libc function of this name.
                let chosen = unsafe { $choose(arguments) };
                chosen.unwrap_or_else(|| NEXT.address())
            }

            #[cfg(not(test))]
            #[unsafe(naked)]
            #[unsafe(export_name = stringify!($name))]
            unsafe extern "C" fn exported() {
                jump_as_chosen!(choose)
            }
        };
    )+)*};
}
