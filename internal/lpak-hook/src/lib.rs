//! `#[hook]`, for lpak-preload alone. Being an attribute, it leaves each hook an ordinary function, which rustfmt and
//! clippy can see inside.

#![warn(missing_docs)]

use proc_macro::TokenStream;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::{FnArg, Ident, ItemFn, Pat, Path, Type, parse_macro_input, parse_quote};

#[derive(Default)]
struct Options {
    aliases: Vec<Ident>,
    version: Option<Path>,
    otherwise: Option<Path>,
    is_alone: bool,
}

impl Options {
    fn parse(&mut self, option: ParseNestedMeta<'_>) -> syn::Result<()> {
        match option.path.require_ident()?.to_string().as_str() {
            "also" => option.parse_nested_meta(|alias| {
                self.aliases.push(alias.path.require_ident()?.clone());
                Ok(())
            })?,
            "version" => self.version = Some(option.value()?.parse()?),
            "otherwise" => self.otherwise = Some(option.value()?.parse()?),
            "alone" => self.is_alone = true,
            _ => return Err(option.error("expected also(…), version = …, otherwise = … or alone")),
        }
        Ok(())
    }
}

/// Exports a function under its own name, and adds `NAME::real`, which calls the next definition of that name.
/// Its signature is listed for the test that compares it with glibc's headers.
///
/// | Option | Meaning |
/// |---|---|
/// | `also(a, b)` | more names to export it under |
/// | `version = CONSTANT` | the version of the symbol that `real` calls |
/// | `otherwise = function` | what `real` calls where glibc lacks the name, rather than fail with `ENOSYS` |
/// | `alone` | there is no `real` |
///
/// It becomes `C-unwind`, because thread cancellation and C++ exceptions from callbacks unwind through hooks.
#[proc_macro_attribute]
pub fn hook(arguments: TokenStream, function: TokenStream) -> TokenStream {
    let mut options = Options::default();
    let parser = syn::meta::parser(|option| options.parse(option));
    parse_macro_input!(arguments with parser);
    let mut function = parse_macro_input!(function as ItemFn);
    function.sig.abi = Some(parse_quote!(extern "C-unwind"));

    let (name, output) = (&function.sig.ident, &function.sig.output);
    let (names, types): (Vec<&Pat>, Vec<&Type>) = function.sig.inputs.iter().filter_map(name_and_type).unzip();
    let exports = [name].into_iter().chain(&options.aliases).map(|export| {
        quote! {
            #[cfg(not(test))]
            const _: () = {
                #[unsafe(export_name = stringify!(#export))]
                unsafe extern "C-unwind" fn exported(#(#names: #types),*) #output {
                    // SAFETY: the same contract.
                    unsafe { #name(#(#names),*) }
                }
            };
        }
    });
    let version = options.version.as_ref().map(|version| quote!([#version]));
    let otherwise = options.otherwise.as_ref().map(|function| quote!(, otherwise #function));
    let real = (!options.is_alone).then(|| {
        quote! {
            pub mod #name {
                #[allow(unused_imports)]
                use super::*;
                next_function!(pub fn real = #name #version (#(#names: #types),*) #output #otherwise);
            }
        }
    });
    let check = quote!(#[cfg(test)] list_signature!(#name (#(#types),*) #output););
    quote!(#[allow(clippy::too_many_arguments)] #function #real #(#exports)* #check).into()
}

fn name_and_type(argument: &FnArg) -> Option<(&Pat, &Type)> {
    let FnArg::Typed(typed) = argument else { return None };
    Some((&typed.pat, &typed.ty))
}
