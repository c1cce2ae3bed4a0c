//! Recording a whole function as one node.

use std::sync::Arc;

use super::backward::Gradients;
use super::graph::{Call, Node, Origin, Sources, Step};
use super::traced::{Grad, constant, split, traced};
use crate::backend::custom::{Backward, Block, Pull, PullBack};
use crate::backend::{Array, Backend};
use crate::error::{Result, ensure};

/// The primitive `attach`. Each backend beneath gets the same rule, which is what gives higher derivatives.
pub fn attach<B: Backend>(
    inputs: Vec<Array<Grad<B>>>,
    outputs: Vec<Array<Grad<B>>>,
    backward: Backward<Grad<B>>,
) -> Result<Vec<Array<Grad<B>>>> {
    let (inputs, sources): (Vec<_>, Sources<B>) = inputs.into_iter().map(split).unzip();
    let (outputs, own): (Vec<_>, Vec<_>) = outputs.into_iter().map(split).unzip();
    ensure!(
        own.iter().all(Option::is_none),
        Value,
        "the result depends on a parameter that the closure captured; pass it as an argument, or detach it"
    );
    let needs_outputs = matches!(backward, Backward::Rule(_));
    let pull_back: PullBack<B> = match backward {
        Backward::Rule(rule) => Arc::new(move |pull| beneath(&rule, pull)),
        Backward::Recompute(block) => Arc::new(move |pull| recomputed(&block, pull)),
    };
    let outputs = B::attach(inputs.clone(), outputs, Backward::Rule(pull_back.clone()))?;
    let (count, saved) = (outputs.len(), if needs_outputs { outputs.clone() } else { Vec::new() });
    let rule = move |step: &mut Step<'_, B>| {
        let gradients = (0..count).map(|result| step.gradient_of(result)).collect();
        let wanted: Vec<bool> = (0..inputs.len()).map(|operand| step.wants(operand)).collect();
        let found = pull_back(Pull { inputs: &inputs, outputs: &saved, gradients, wanted: &wanted })?;
        found.into_iter().enumerate().try_for_each(|(operand, g)| g.map_or(Ok(()), |g| step.add(operand, g)))
    };
    let node = Node::op(&outputs, sources, || Box::new(rule));
    let origin = |result| node.clone().map(|node| Origin::new(node, result));
    Ok(outputs.into_iter().enumerate().map(|(result, y)| traced(y, origin(result))).collect())
}

/// Runs a rule that is written for `Grad<B>` on arrays of `B`.
fn beneath<B: Backend>(rule: &PullBack<Grad<B>>, pull: Pull<'_, B>) -> Result<Vec<Option<Array<B>>>> {
    let lifted = |arrays: &[Array<B>]| arrays.iter().cloned().map(constant).collect::<Vec<_>>();
    let gradients = pull.gradients.into_iter().map(|g| g.map(constant)).collect();
    let found = rule(Pull {
        inputs: &lifted(pull.inputs),
        outputs: &lifted(pull.outputs),
        gradients,
        wanted: pull.wanted,
    })?;
    Ok(found.into_iter().map(|g| g.map(|g| split(g).0)).collect())
}

/// Runs the block with its wanted inputs as parameters, and walks back through it.
fn recomputed<B: Backend>(block: &Block<Grad<B>>, pull: Pull<'_, B>) -> Result<Vec<Option<Array<B>>>> {
    let call = Arc::new(Call);
    let parameters: Vec<_> = pull
        .inputs
        .iter()
        .zip(pull.wanted)
        .map(|(x, wanted)| wanted.then(|| Node::parameter(x, &call)))
        .collect();
    let trace =
        |(x, node): (&Array<B>, &Option<_>)| traced(x.clone(), node.clone().map(|node| Origin::new(node, 0)));
    let outputs = block(pull.inputs.iter().zip(&parameters).map(trace).collect())?;
    let ends = outputs.into_iter().zip(pull.gradients).filter_map(|(y, g)| Some((split(y).1, g?)));
    let mut found = Gradients::of(ends, &call)?;
    Ok(parameters.iter().map(|node| found.take(node.as_ref()?)).collect())
}
