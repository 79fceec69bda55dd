// A message's inputs and buttons, as one form.

import { element } from "./dom.js";

export function drawPrompt(message, press) {
  const fields = message.inputs.map(drawField);
  const problem = element("p", { className: "refusal", role: "alert" });
  const buttons = message.buttons.map(({ label, style }, number) =>
    element("button", { value: label, formNoValidate: number > 0, data: { style } }, label),
  );
  const form = element(
    "form",
    { className: "prompt" },
    ...fields.map((field) => field.node),
    problem,
    element("div", { className: "buttons" }, ...buttons),
  );
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    problem.textContent = "";
    const values = Object.fromEntries(fields.map((field) => [field.label, field.value()]));
    await press(event.submitter.value, values).catch((error) => {
      problem.textContent = error.message;
    });
  });
  return form;
}

function drawField(input) {
  const { label, kind, required } = input;
  const caption = [label, !required && element("small", {}, " (optional)")];
  if (kind === "choices") return drawChoices(input, caption);
  const control =
    kind === "choice"
      ? element("select", { required }, ...["", ...input.choices].map((each) => new Option(each, each)))
      : element("input", { required, type: kind, step: "any" });
  control.value = input.default[0] ?? "";
  const node = element("label", {}, element("span", {}, ...caption), control);
  return { label, node, value: () => control.value };
}

function drawChoices(input, caption) {
  const boxes = input.choices.map((value) =>
    element("input", { type: "checkbox", value, checked: input.default.includes(value) }),
  );
  const node = element(
    "fieldset",
    {},
    element("legend", {}, ...caption),
    ...boxes.map((box) => element("label", {}, box, box.value)),
  );
  const value = () => boxes.filter((box) => box.checked).map((box) => box.value);
  return { label: input.label, node, value };
}
