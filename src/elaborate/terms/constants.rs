//! Constants and groups, evaluated on first use; ranges, `-D` and `--param`; and macros.

use std::sync::Arc;

use num_rational::BigRational;

use super::evaluator::Evaluator;
use super::sets;
use crate::base::diagnostic::codes::{language, usage};
use crate::base::diagnostic::{Diagnostic, listed};
use crate::base::number;
use crate::base::source::Span;
use crate::elaborate::state::{
    Constant, ConstantKind, ConstantState, Env, Fallible, Fault, Meaning, Number, Sort, Value,
    through_itself,
};
use crate::model::{OpenConstant, OpenNumber};
use crate::syntax::{self, Expr, ExprKind, Name};

pub fn declare_constant<'a>(
    cx: &mut Evaluator<'a>,
    name: &'a Name,
    expr: &'a Expr,
    kind: ConstantKind,
    whole: Span,
    env: &Env<'a>,
) {
    let meaning = Meaning::Constant(cx.constants.all.len());
    if cx.declare(
        name,
        if kind == ConstantKind::Group { "group" } else { "constant" },
        whole,
        meaning,
    ) {
        cx.constants.all.push(Constant {
            name,
            expr,
            env: env.clone(),
            kind,
            state: ConstantState::Unused,
        });
    }
}

pub fn constant_value(cx: &mut Evaluator, index: usize, used_at: Span) -> Fallible<Value> {
    let constant = match &cx.constants.all[index] {
        Constant { state: ConstantState::Known(value), .. } => return Ok(value.clone()),
        Constant { state: ConstantState::Wrong, .. } => return Err(Fault::Silent),
        Constant { state: ConstantState::InProgress, name, .. } => {
            return Err(through_itself(name, used_at));
        }
        unused => unused.clone(),
    };
    cx.constants.all[index].state = ConstantState::InProgress;
    let result = cx.in_new_place(0, |cx| evaluate_constant(cx, &constant));
    let (state, result) = match result {
        Ok(value) => (ConstantState::Known(value.clone()), Ok(value)),
        Err(fault @ Fault::Error(_)) => {
            cx.report_fault(fault);
            (ConstantState::Wrong, Err(Fault::Silent))
        }
        Err(waiting) => (ConstantState::Unused, Err(waiting)),
    };
    cx.constants.all[index].state = state;
    result
}

fn evaluate_constant<'a>(cx: &mut Evaluator<'a>, constant: &Constant<'a>) -> Fallible<Value> {
    let Constant { name, expr, env, kind, .. } = constant;
    let (mut value, mut range) = match kind {
        ConstantKind::Group => return Ok(Value::Agents(sets::agents(cx, expr, env)?)),
        ConstantKind::Plain => (cx.constant(expr, env)?, None),
        ConstantKind::Ranged => ranged(cx, name, expr, env)?,
    };
    if let Some((_, text)) =
        cx.constants.options.defines.iter().rfind(|(defined, _)| *defined == name.text)
    {
        (value, range) = overridden(cx, name, &value, text)?;
    }
    if range.is_some() || cx.constants.options.parameters.contains(&name.text) {
        let Value::Number(number) = &mut value else {
            let message = format!("`--param {}` needs a probability", name.text);
            return Err(Diagnostic::new(language::BAD_PARAMETER, message)
                .label(expr.span, format!("this is {}", value.describe(&cx.model)))
                .help("set other constants with `-D`")
                .into());
        };
        number.open = Some((Arc::new(OpenNumber::Parameter(name.text.clone())), 1));
        let (low, high) = (number.value.clone(), number.value.clone());
        cx.model.parameters.push(range.unwrap_or(OpenConstant {
            name: name.text.clone(),
            low,
            high,
        }));
    }
    Ok(value)
}

/// The middle of `low..high`, and the range unless its ends are equal.
fn ranged<'a>(
    cx: &mut Evaluator<'a>,
    name: &Name,
    range: &'a Expr,
    env: &Env<'a>,
) -> Fallible<(Value, Option<OpenConstant>)> {
    let error = |code, message: &str, help: String| -> Fault {
        Diagnostic::new(code, message).at(range.span).help(help).into()
    };
    let ExprKind::Range(low, high) = &range.kind else {
        let help = format!(
            "write `const {0} in 0.05..0.12;`, or `const {0} = …;` for one value",
            name.text
        );
        return Err(error(language::WRONG_TYPE, "expected a range of probabilities", help));
    };
    let mut end = |expr: &'a Expr| -> Fallible<BigRational> {
        let value = cx.constant(expr, env)?;
        if matches!(&value, Value::Number(end) if end.value > BigRational::from_integer(1.into())) {
            let help = format!(
                "write 5% as `0.05`; for other numbers, use `--sweep {}=START:STEP:END`",
                name.text
            );
            return Err(error(
                language::BAD_PROBABILITY,
                "only a probability can have a range, between 0 and 1",
                help,
            ));
        }
        let number = cx.as_probability(value, expr.span)?;
        cx.closed(number, expr.span)
    };
    let constant = OpenConstant { name: name.text.clone(), low: end(low)?, high: end(high)? };
    if constant.low > constant.high {
        let help = format!(
            "put the lower end first: `{}..{}`",
            number::show(&constant.high),
            number::show(&constant.low)
        );
        return Err(error(language::OUT_OF_RANGE, "this range is empty", help));
    }
    let middle = Value::Number(Number::from(constant.part_way(1, 2)));
    Ok((middle, Some(constant).filter(OpenConstant::is_ranged)))
}

fn overridden(
    cx: &mut Evaluator,
    name: &Name,
    original: &Value,
    text: &str,
) -> Fallible<(Value, Option<OpenConstant>)> {
    if matches!(original, Value::Text(_)) && !text.starts_with('"') {
        return Ok((Value::Text(text.into()), None));
    }
    let file = cx.sources.add(format!("-D {}", name.text).into(), text.to_owned());
    let expr = cx.constants.overrides.alloc(syntax::parse_expression(file, text)?);
    if let (Value::Number(_), ExprKind::Range(..)) = (original, &expr.kind) {
        return ranged(cx, name, expr, &Env::default());
    }
    let value = cx.constant(expr, &Env::default())?;
    let sort = |value: &Value| -> (_, Option<Sort>) {
        (
            std::mem::discriminant(value),
            if let Value::Term(_, sort) = value { Some(*sort) } else { None },
        )
    };
    if sort(&value) != sort(original) {
        let message = format!("`-D {}` gives {}", name.text, value.describe(&cx.model));
        return Err(Diagnostic::new(language::WRONG_TYPE, message)
            .at(expr.span)
            .label(name.span, format!("this is {}", original.describe(&cx.model)))
            .help("give a value of the constant's own type")
            .into());
    }
    Ok((value, None))
}

/// Evaluates the constants that nothing has used, and checks the command line against them.
pub fn finish_constants(cx: &mut Evaluator) {
    for index in 0..cx.constants.all.len() {
        let name = cx.constants.all[index].name;
        let detail = match constant_value(cx, index, name.span) {
            Ok(Value::Agents(members)) => {
                Some(listed(members.iter().map(|&each| &cx.model.agents[each].name)))
            }
            Ok(Value::Duration(length)) if length.is_integer() => {
                length.to_integer().try_into().ok().map(number::show_duration)
            }
            Ok(Value::Period(period)) => Some(period.to_string()),
            Ok(value) => {
                let ranges = cx.model.parameters.iter().filter(|each| each.is_ranged());
                let mut range = ranges.filter(|each| each.name == name.text).map(|each| {
                    format!("{}..{}", number::show(&each.low), number::show(&each.high))
                });
                range.next_back().or_else(|| value.as_text(&cx.model))
            }
            Err(fault) => {
                cx.report_fault(fault);
                None
            }
        };
        let definition = cx.scope.symbols[name.text.as_str()].definition;
        cx.scope.definitions[definition].detail = detail;
    }
    let constants = cx.constants.all.iter().filter(|each| each.kind != ConstantKind::Group);
    let known: Vec<&str> = constants.map(|each| each.name.text.as_str()).collect();
    let defined = cx.constants.options.defines.iter().map(|(name, _)| name);
    for name in defined
        .chain(&cx.constants.options.parameters)
        .filter(|name| !known.contains(&name.as_str()))
    {
        let advice = match known.is_empty() {
            true => format!("declare it: `const {name} = …;`"),
            false => format!("its constants are {}", listed(&known)),
        };
        let error =
            Diagnostic::new(usage::NOT_IN_SPEC, format!("the spec has no constant `{name}`"));
        cx.errors.report(error.suggest(name, known.iter().copied(), advice));
    }
    cx.model.parameters.sort_by(|a, b| a.name.cmp(&b.name));
}

pub fn expand_macro<'a>(
    cx: &mut Evaluator<'a>,
    name: &'a Name,
    arguments: &'a [Expr],
    call: Span,
    env: &Env<'a>,
) -> Fallible<Value> {
    let Some(Meaning::Macro { parameters, body, env: mut inner }) = cx.scope.meaning(name).cloned()
    else {
        return Err(Fault::Undeclared(Box::new(name.clone())));
    };
    cx.scope.expect_arguments(name, parameters.len(), arguments.len(), call)?;
    for (parameter, argument) in parameters.iter().zip(arguments) {
        let value = cx.eval(argument, env)?;
        inner = cx.scope.bind(&inner, parameter, value);
    }
    if !cx.place.macros.insert(body.span) {
        return Err(through_itself(name, call));
    }
    let result = cx.eval(body, &inner);
    cx.place.macros.remove(&body.span);
    result.map_err(|fault| match fault {
        Fault::Error(error) if error.labels.len() == 1 && error.labels[0].span != call => {
            error.label(call, format!("in this use of `{}`", name.text)).into()
        }
        other => other,
    })
}
