{%- for level in levels %}
  (let (
{%- for definition in level %}
{%- if let Some(comment) = definition.comment %}
    ; {{ comment }}
{%- endif %}
    ({{ definition.name }} {{ definition.term }})
{%- endfor %})
{%- endfor %}
  {{ term }}{% for _ in levels %}){% endfor %}
