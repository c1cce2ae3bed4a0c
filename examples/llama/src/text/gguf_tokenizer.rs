//! Builds the tokenizer that the metadata of a GGUF file describes.

use tenshape::Gguf;
use tokenizers::decoders::byte_fallback::ByteFallback;
use tokenizers::decoders::fuse::Fuse;
use tokenizers::decoders::strip::Strip;
use tokenizers::models::bpe::{BPE, Merges, Vocab};
use tokenizers::normalizers::{Prepend, Replace};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::pre_tokenizers::split::{Split, SplitPattern};
use tokenizers::{AddedToken, SplitDelimiterBehavior, Tokenizer, decoders, normalizers, pre_tokenizers};

use crate::error::{Result, ensure};

// The kinds in `tokenizer.ggml.token_type`.
const NORMAL: i32 = 1;
const UNKNOWN: i32 = 2;
const CONTROL: i32 = 3;
const USER_DEFINED: i32 = 4;

// The patterns with which each family's own tokenizer splits a text into words.
const GPT2: &str = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";
const LLAMA3: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}",
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
);
const QWEN2: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}",
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
);
const TEKKEN: &str = concat!(
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+",
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}",
    r"| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
);

/// SentencePiece's sign for a space.
const SPACE: &str = "▁";

pub(super) struct Built {
    pub tokenizer: Tokenizer,
    /// Whether the family starts a text with its BOS token, for a file that does not say.
    pub adds_bos: bool,
}

pub(super) fn build(file: &Gguf) -> Result<Built> {
    let tokens: Vec<&str> = file.get("tokenizer.ggml.tokens")?;
    let kinds = file.get::<Option<Vec<i32>>>("tokenizer.ggml.token_type")?;
    let kinds = kinds.unwrap_or_else(|| vec![NORMAL; tokens.len()]);
    ensure!(
        kinds.len() == tokens.len(),
        "there are {} tokens, but {} token types",
        tokens.len(),
        kinds.len()
    );
    let vocab: Vocab = tokens.iter().map(|&token| token.to_owned()).zip(0..).collect();

    let mut built = match file.get::<&str>("tokenizer.ggml.model")? {
        "gpt2" => byte_level(file, vocab)?,
        "llama" => sentence_piece(file, vocab, &tokens, &kinds)?,
        other => {
            return Err(
                format!("the tokenizer {other:?} is not supported, only \"gpt2\" and \"llama\"").into()
            );
        }
    };
    let added =
        tokens.iter().zip(kinds).filter(|(_, kind)| matches!(*kind, UNKNOWN | CONTROL | USER_DEFINED));
    let added = added.map(|(&token, kind)| AddedToken::from(token, kind != USER_DEFINED).normalized(false));
    built.tokenizer.add_tokens(added)?;
    Ok(built)
}

fn byte_level(file: &Gguf, vocab: Vocab) -> Result<Built> {
    let family = file.get::<Option<&str>>("tokenizer.ggml.pre")?.unwrap_or("default");
    // Llama 3 and Tekken also take a word that is in the vocabulary without merging, and start with BOS.
    let (patterns, is_like_llama3): (&[&str], _) = match family {
        "llama-bpe" | "llama3" | "llama-v3" | "falcon3" => (&[LLAMA3], true),
        "tekken" => (&[TEKKEN], true),
        "smaug-bpe" | "dbrx" => (&[LLAMA3], false),
        "qwen2" => (&[QWEN2], false),
        "smollm" | "starcoder" | "refact" => (&[r"\p{N}", GPT2], false),
        "gpt-2" | "olmo" => (&[GPT2], false),
        "deepseek-coder" => (&[r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", "[一-龥ࠀ-一가-퟿]+", r"\p{N}"], false),
        "default" => (&[r"[\p{P}$+<=>^~|]+", GPT2, r"\p{N}+", "[0-9]{3}"], false),
        other => return Err(format!("the pre-tokenizer {other:?} is not supported").into()),
    };
    let pair = |merge: &str| match merge.split_once(' ') {
        Some((left, right)) if vocab.contains_key(&format!("{left}{right}")) => {
            Ok((left.to_owned(), right.to_owned()))
        }
        _ => Err(format!("the merge {merge:?} is not a pair of tokens that join into another")),
    };
    let merges: Vec<&str> = file.get("tokenizer.ggml.merges")?;
    let merges = merges.into_iter().map(pair).collect::<std::result::Result<Merges, _>>()?;
    let model = BPE::builder().vocab_and_merges(vocab, merges).ignore_merges(is_like_llama3).build()?;

    let mut steps = Vec::new();
    for &pattern in patterns {
        let pattern = SplitPattern::Regex(pattern.to_owned());
        steps.push(Split::new(pattern, SplitDelimiterBehavior::Isolated, false)?.into());
    }
    let bytes = ByteLevel::default().add_prefix_space(false).use_regex(false);
    steps.push(bytes.into());
    let mut tokenizer = Tokenizer::new(model);
    tokenizer
        .with_pre_tokenizer(Some(pre_tokenizers::sequence::Sequence::new(steps)))
        .with_decoder(Some(bytes));
    Ok(Built { tokenizer, adds_bos: is_like_llama3 })
}

fn sentence_piece(file: &Gguf, vocab: Vocab, tokens: &[&str], kinds: &[i32]) -> Result<Built> {
    let scores: Vec<f32> = file.get("tokenizer.ggml.scores")?;
    ensure!(scores.len() == tokens.len(), "there are {} tokens, but {} scores", tokens.len(), scores.len());
    // SentencePiece joins the neighbours that make the token of the highest score, so each way to split a token is a merge.
    let mut by_score: Vec<usize> = (0..tokens.len()).filter(|&id| kinds[id] == NORMAL).collect();
    by_score.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let merges: Merges = by_score
        .into_iter()
        .flat_map(|id| tokens[id].char_indices().skip(1).map(move |(at, _)| tokens[id].split_at(at)))
        .filter(|(left, right)| vocab.contains_key(*left) && vocab.contains_key(*right))
        .map(|(left, right)| (left.to_owned(), right.to_owned()))
        .collect();
    let mut model = BPE::builder().vocab_and_merges(vocab, merges).byte_fallback(true).fuse_unk(true);
    if let Some(id) = kinds.iter().position(|&kind| kind == UNKNOWN) {
        model = model.unk_token(tokens[id].to_owned());
    }

    let mut normalizers = vec![Replace::new(" ", SPACE)?.into()];
    let mut decoders = vec![Replace::new(SPACE, " ")?.into(), ByteFallback::new().into(), Fuse::new().into()];
    if file.get::<Option<bool>>("tokenizer.ggml.add_space_prefix")?.unwrap_or(true) {
        normalizers.insert(0, Prepend::new(SPACE.to_owned()).into());
        decoders.push(Strip::new(' ', 1, 0).into());
    }
    let mut tokenizer = Tokenizer::new(model.build()?);
    tokenizer.with_normalizer(Some(normalizers::Sequence::new(normalizers)))?;
    tokenizer.with_decoder(Some(decoders::sequence::Sequence::new(decoders)));
    Ok(Built { tokenizer, adds_bos: true })
}
