// Build elements. A string child always becomes text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const { data = {}, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.dataset, data);
  made.append(...children.filter(Boolean));
  return made;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `#icon-${name}`);
  svg.append(use);
  return svg;
}

// Keeps `box` at its end as `content` grows, unless the reader has scrolled back.
export function followEnd(box, content) {
  let following = true;
  let lastTop = 0;
  box.addEventListener("scroll", () => {
    const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 40;
    following = atEnd || (following && box.scrollTop >= lastTop);
    lastTop = box.scrollTop;
  });
  const follow = () => following && (box.scrollTop = box.scrollHeight);
  const observer = new ResizeObserver(follow);
  observer.observe(box);
  observer.observe(content);
  return () => {
    following = true;
    follow();
  };
}

export function sizeOf(bytes) {
  if (bytes < 1000) return `${bytes} bytes`;
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
