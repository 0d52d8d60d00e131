{% if header.step.script.role == Role::Claim -%}
; The check `{{ self::comment(header.check) }}`, compiled by socc.
{%- else -%}
; A side condition of the check `{{ self::comment(header.check) }}`, compiled by socc.
{%- endif %}
; {{ source }}
;
;   sat:   {{ self::describe_meaning(header.step.script.sat) }}
;   unsat: {{ self::describe_meaning(header.step.script.unsat) }}
{%- if !header.earlier.is_empty() %}
;
; That is so only if these side conditions are met:
{%- for file in header.earlier %}
;   {{ self::comment(file) }}
{%- endfor %}
{%- endif %}
{%- if header.is_by_structure %}
;
; The rules do nothing on account of the message but pass it on, so an agent learns it only by
; receiving it. socc has checked that on the ground rules. This script takes it as given, and
; leaves every fact open.
{%- else if header.is_literal %}
;
; This is the textbook translation, with a quantifier for each knowledge operator.
{%- endif %}
(set-logic {{ logic }})
{%- for function in functions %}

; {{ function.comment }}
(define-fun {{ function.name }} ({{ function.parameters }}) Bool
{%- if function.bound.is_empty() %}{{ function.body }})
{%- else %}
  (forall ({{ function.bound }}){{ function.body }}))
{%- endif %}
{%- endfor %}
{% for constant in constants %}
(declare-const {{ constant.name }} {{ constant.sort }}) ; {{ constant.comment }}
{%- if let Some(range) = constant.range %}
(assert {{ range }})
{%- endif %}
{%- endfor %}

(assert{{ body }})
(check-sat)
