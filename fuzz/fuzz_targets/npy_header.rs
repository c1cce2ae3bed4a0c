//! The parser of `.npy` headers alone: it may not panic or hang, and must read its own result the same way.
#![no_main]

#[path = "../../src/io/npy/literal.rs"]
mod literal;

/// Stand-ins for what the parser imports, so that the target builds without the rest of the library.
mod storage {
    pub type Dims = Vec<usize>;
}

mod error {
    pub type Error = String;
    pub type Result<T> = std::result::Result<T, Error>;

    macro_rules! error {
        ($kind:ident, $($message:tt)+) => { format!($($message)+) };
    }
    macro_rules! ensure {
        ($holds:expr, $($error:tt)+) => { if !$holds { return Err(error!($($error)+)) } };
    }
    pub(crate) use {ensure, error};
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| match literal::parse(text) {
    Err(message) => assert!(message.len() < 200 && !message.contains(char::is_control)),
    Ok(literal::Fields { descr, fortran_order, shape }) => {
        let lengths: String = shape.iter().map(|len| format!("{len},")).collect();
        let order = if fortran_order { "True" } else { "False" };
        let mark: &[u8] = if descr.contains(&b'\'') { b"\"" } else { b"'" };
        let start = format!("{{'shape':({lengths}),'fortran_order':{order},'descr':");
        let text = [start.as_bytes(), mark, descr, mark, b"}"].concat();
        let again = literal::parse(&text).unwrap();
        assert_eq!((again.descr, again.fortran_order, again.shape), (descr, fortran_order, shape));
    }
});
