// Addresses are `#/PROJECT/PAGE?PARAMS`. A fragment never reaches the server or its logs.

export function route() {
  const [, project, page, query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { project, page, params: Object.fromEntries(new URLSearchParams(query)) };
}

export function href(project, page, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#/${project}/${page}${query && `?${query}`}`;
}

export function go(...address) {
  location.hash = href(...address);
}
