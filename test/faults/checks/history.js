// The checks are pure functions of what clients and destinations saw, and use nothing of the product.

export const violation = (kind, detail) => ({ kind, detail });

export const distinct = (list, field) => [...new Set(list.map((each) => each[field]))];
