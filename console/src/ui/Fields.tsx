import { useId } from "preact/hooks";

const MOST_SUGGESTIONS = 200;

interface Props {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

interface TextProps extends Props {
  type?: "text" | "search" | "password" | "datetime-local";
  placeholder?: string;
  required?: boolean;
  /** Offered while the person types. */
  suggestions?: readonly string[];
  /** Makes it a text area, for code. */
  rows?: number;
}

export function TextField({ label, onChange, type = "text", rows, suggestions, ...rest }: TextProps) {
  const id = useId();
  const shared = {
    ...rest,
    id,
    spellcheck: false,
    autocapitalize: "off" as const,
    autocomplete: type === "password" ? "current-password" : "off",
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {rows ? (
        <textarea class="mono" rows={rows} {...shared} />
      ) : (
        <input
          type={type}
          step={type === "datetime-local" ? 1 : undefined}
          list={suggestions && `${id}-list`}
          {...shared}
        />
      )}
      {suggestions && (
        <datalist id={`${id}-list`}>
          {suggestions.slice(0, MOST_SUGGESTIONS).map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
      )}
    </div>
  );
}

export type Option = readonly [value: string, text: string];

/** These values, after an empty one that stands for any. */
export const anyOf = <T extends string>(
  values: readonly T[],
  name: (value: T) => string = String,
): Option[] => [["", "Any"], ...values.map((value): Option => [value, name(value)])];

export function SelectField({ label, value, onChange, options }: Props & { options: readonly Option[] }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {options.map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

export function Checkbox(props: { label: string; checked: boolean; onChange: (checked: boolean) => void }) {
  return (
    <label class="checkbox">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}
