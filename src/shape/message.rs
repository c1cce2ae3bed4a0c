//! Sentences with numbers in them, for the checks that run as constants.

/// Text built during constant evaluation, where `format!` is not available.
pub struct Message {
    bytes: [u8; 400],
    len: usize,
}

impl Message {
    pub const fn new(text: &str) -> Self {
        Self { bytes: [0; 400], len: 0 }.text(text)
    }

    pub const fn text(mut self, text: &str) -> Self {
        let (_, free) = self.bytes.split_at_mut(self.len);
        free.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        self.len += text.len();
        self
    }

    pub const fn number(mut self, number: i128) -> Self {
        if number < 0 {
            return self.text("-").number(-number);
        }
        if number >= 10 {
            self = self.number(number / 10);
        }
        self.bytes[self.len] = b'0' + (number % 10) as u8;
        self.len += 1;
        self
    }

    pub const fn dims(self, mut dims: &[usize]) -> Self {
        let mut message = self.text("[");
        while let [len, rest @ ..] = dims {
            message = message.number(*len as i128).text(if rest.is_empty() { "" } else { ", " });
            dims = rest;
        }
        message.text("]")
    }

    #[track_caller]
    pub const fn fail(&self) -> ! {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => panic!("{}", text),
            Err(_) => unreachable!(),
        }
    }
}
