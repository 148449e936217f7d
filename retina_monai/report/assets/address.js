// The page's state is in its address, "#<photograph's key>?<name>=<value>", so a reload keeps it.

class Address {
  key = "";
  #values = new URLSearchParams();
  #timer = 0;

  read() {
    const [key, query] = location.hash.slice(1).split("?");
    clearTimeout(this.#timer);
    [this.key, this.#values] = [key, new URLSearchParams(query)];
  }

  get(name) {
    return this.#values.get(name) ?? "";
  }

  /** A link to a photograph, or with "" to the overview, that keeps the filters and the order. */
  to(key) {
    const kept = [...this.#values].filter(([name]) => !["zoom", "lesion"].includes(name));
    return `#${key}?${new URLSearchParams(kept)}`;
  }

  /** Change the state without a step in the browser's history. An empty value is left out. */
  set(changes) {
    this.#note(changes);
    this.#write();
  }

  /** The same for what changes with every frame, since browsers limit how often the address may. */
  setSoon(changes) {
    this.#note(changes);
    this.#timer = setTimeout(() => this.#write(), 150);
  }

  #note(changes) {
    clearTimeout(this.#timer);
    for (const [name, value] of Object.entries(changes)) {
      if (value === "") this.#values.delete(name);
      else this.#values.set(name, value);
    }
  }

  #write() {
    history.replaceState(null, "", `#${this.key}?${this.#values}`);
  }
}

const address = new Address();
