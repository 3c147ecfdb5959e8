import { RequestMethod } from '@nestjs/common';
import { HTTP_CODE_METADATA, METHOD_METADATA, PATH_METADATA } from '@nestjs/common/constants.js';
import { MetadataScanner, type ModulesContainer } from '@nestjs/core';

export interface Route {
  method: string;
  /** With parameters written `{name}`. */
  path: string;
  /** The status of a success, unless the handler sets another. */
  status: number;
}

/** Every HTTP route that the running service has. */
export function discoverRoutes(modules: ModulesContainer): Route[] {
  return [...modules.values()]
    .flatMap((module) => [...module.controllers.values()])
    .flatMap(({ metatype }) => (metatype ? routesOf(metatype) : []));
}

function routesOf(controller: { prototype: object }): Route[] {
  const { prototype } = controller;
  return new MetadataScanner().getAllMethodNames(prototype).flatMap((name) => {
    const handler = Reflect.get(prototype, name) as object;
    const verb = Reflect.getMetadata(METHOD_METADATA, handler) as RequestMethod | undefined;
    if (verb === undefined) return [];
    const given = Reflect.getMetadata(HTTP_CODE_METADATA, handler) as number | undefined;
    const status = given ?? (verb === RequestMethod.POST ? 201 : 200);
    return pathsOf(controller).flatMap((prefix) =>
      pathsOf(handler).map((rest) => ({ method: RequestMethod[verb], path: join(prefix, rest), status })),
    );
  });
}

function pathsOf(target: object): string[] {
  return [Reflect.getMetadata(PATH_METADATA, target) as string | string[]].flat();
}

function join(...parts: string[]): string {
  const segments = parts.flatMap((part) => part.split('/')).filter(Boolean);
  return `/${segments.map((segment) => segment.replace(/^:(\w+).*/, '{$1}')).join('/')}`;
}
