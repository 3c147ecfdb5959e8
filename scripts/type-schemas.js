import { SymbolFlags, TypeFlags } from 'typescript/sync';

/**
 * JSON Schemas for TypeScript types, by name. They refer to each other under the pointer `base`, and doc
 * comments become descriptions. It throws for a type that JSON cannot carry.
 */
export function schemasOfTypes(checker, symbols, base) {
  const names = new Map(symbols.map((symbol) => [checker.getDeclaredTypeOfSymbol(symbol), symbol.name]));
  const described = (symbol, schema) => {
    const description = symbol.getDocumentationComment(checker);
    return description ? { description: description.replaceAll('\n', ' '), ...schema } : schema;
  };
  const refer = (type) => (names.has(type) ? { $ref: base + names.get(type) } : define(type));

  function define(type) {
    if (type.flags & TypeFlags.TypeParameter) return {};
    if (type.flags & TypeFlags.Null) return { type: 'null' };
    if (type.flags & TypeFlags.String) return { type: 'string' };
    if (type.flags & TypeFlags.Number) return { type: 'number' };
    if (type.flags & TypeFlags.Boolean) return { type: 'boolean' };
    if (type.isLiteralType()) return { const: type.value };
    if (type.isUnionType())
      return defineUnion(type.getTypes().filter(({ flags }) => !(flags & TypeFlags.Undefined)));
    if (checker.isArrayType(type)) return { type: 'array', items: refer(checker.getTypeArguments(type)[0]) };
    const isObject = type.flags & (TypeFlags.Object | TypeFlags.Intersection);
    if (isObject && !type.getSymbol()?.valueDeclaration && type.getCallSignatures().length === 0) {
      return defineObject(type);
    }
    throw new Error(`The type ${checker.typeToString(type)} has no JSON Schema.`);
  }

  function defineUnion(members) {
    // Only `Json` has this member, and it takes any value.
    if (members.some((member) => member.getSymbol()?.name === 'ExactNumber')) return {};
    if (members.length === 1) return refer(members[0]);
    const values = members.flatMap((member) => (member.isLiteralType() ? member.value : []));
    const isBoolean = values.includes(true) && values.includes(false);
    const listed = values.filter((value) => !isBoolean || typeof value !== 'boolean');
    const choices = [
      ...(listed.length > 0 ? [{ enum: listed }] : []),
      ...(isBoolean ? [{ type: 'boolean' }] : []),
      ...members.filter((member) => !member.isLiteralType()).map(refer),
    ];
    return choices.length === 1 ? choices[0] : { anyOf: choices };
  }

  function defineObject(type) {
    const members = type.getProperties();
    const others = type.getStringIndexType();
    const entries = members.map((each) => [each.name, described(each, refer(checker.getTypeOfSymbol(each)))]);
    return {
      type: 'object',
      ...(members.length > 0 && {
        properties: Object.fromEntries(entries),
        required: members.filter(({ flags }) => !(flags & SymbolFlags.Optional)).map(({ name }) => name),
      }),
      ...(others && { additionalProperties: refer(others) }),
    };
  }

  return Object.fromEntries(
    symbols.map((symbol) => [
      symbol.name,
      described(symbol, define(checker.getDeclaredTypeOfSymbol(symbol))),
    ]),
  );
}
